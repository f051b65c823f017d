//! Keeps the library loaded when its class loader is collected: the pool's threads may still be running its code.
//! macOS never unloads a library that has thread-local storage, and on Windows `JNI_OnLoad` pins it.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
