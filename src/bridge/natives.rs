//! The natives of `rs.nd4j.ffi.Natives`. Those that take only numbers cannot panic.

use std::ptr::{NonNull, with_exposed_provenance_mut};

use jni::EnvUnowned;
use jni::errors::{Error, ThrowRuntimeExAndDefault};
use jni::objects::{JClass, JString};
use jni::sys::{JNI_VERSION_1_8, jboolean, jint, jlong};

use super::guard;
use crate::{memory, op, ops, parallel, plan, simd};

macro_rules! natives {
    ($(fn $name:ident($env:pat_param $(, $argument:ident: $type:ty)*) $(-> $result:ty)? $body:block)+) => {$(
        #[allow(non_snake_case, reason = "the Java method's name")]
        #[unsafe(export_name = concat!("Java_rs_nd4j_ffi_Natives_", stringify!($name)))]
        extern "system" fn $name<'local>(
            $env: EnvUnowned<'local>,
            _: JClass<'local>
            $(, $argument: $type)*
        ) $(-> $result)? $body
    )+};
}

natives! {
    fn describeOps(env) -> JString<'local> {
        java_string(env, op::describe_ops)
    }

    fn version(env) -> JString<'local> {
        java_string(env, || env!("CARGO_PKG_VERSION").to_owned())
    }

    fn cpuLevel(env) -> JString<'local> {
        java_string(env, || simd::level().name().to_owned())
    }

    fn threads(_) -> jint {
        parallel::threads() as jint
    }

    fn setThreads(_, threads: jint) {
        parallel::set_threads(threads.max(1) as usize);
    }

    fn allocate(_, bytes: jlong, zeroed: jboolean) -> jlong {
        address_of(usize::try_from(bytes).ok().and_then(|bytes| memory::allocate(bytes, zeroed)))
    }

    fn reuse(_, bytes: jlong) -> jlong {
        address_of(usize::try_from(bytes).ok().and_then(memory::reuse))
    }

    fn zero(_, address: jlong, bytes: jlong) {
        // SAFETY: Java passes a block that it holds, and keeps other threads out of it meanwhile.
        unsafe { with_exposed_provenance_mut::<u8>(address as usize).write_bytes(0, bytes as usize) };
    }

    fn free(_, address: jlong, bytes: jlong) {
        if let Some(block) = NonNull::new(with_exposed_provenance_mut(address as usize)) {
            // SAFETY: Java frees each block once, with the size that it asked for, when nothing can reach it.
            unsafe { memory::free(block, bytes as usize) };
        }
    }

    fn liveBytes(_) -> jlong {
        memory::live_bytes() as jlong
    }

    fn cachedBytes(_) -> jlong {
        memory::cached_bytes() as jlong
    }

    fn setCacheLimit(_, bytes: jlong) {
        memory::set_cache_limit(bytes.max(0) as usize);
    }

    fn trimCache(_, bytes: jlong) {
        memory::trim_cache(bytes.max(0) as usize);
    }

    fn rest(_) {
        parallel::end_idle_threads();
        memory::drop_all_packings();
        memory::set_cache_limit(0);
        memory::release_all();
    }

    fn releaseAll(_) {
        memory::release_all();
    }

    fn releaseUnused(_) {
        memory::release_unused();
    }

    fn packedBytes(_) -> jlong {
        memory::packed_bytes() as jlong
    }

    fn dropPackings(_, id: jlong) {
        memory::drop_packings(id);
    }

    fn dropAllPackings(_) {
        memory::drop_all_packings();
    }

    fn mapFile(mut env, path: JString<'local>, bytes: jlong) -> jlong {
        let mapped = env.with_env(|env| {
            let address = memory::map_file(&path.try_to_string(env)?, bytes.max(0) as usize);
            Ok::<_, Error>(address.map_or(0, |address| address.expose_provenance() as jlong))
        });
        mapped.resolve::<ThrowRuntimeExAndDefault>()
    }

    fn unmapFile(_, address: jlong) {
        memory::unmap_file(with_exposed_provenance_mut(address as usize));
    }

    fn releaseList(_, list: jlong) {
        ops::release_list(list);
    }

    fn releaseGraph(_, id: jlong) {
        plan::release_graph(id);
    }
}

fn address_of(block: Option<NonNull<u8>>) -> jlong {
    block.map_or(0, |block| block.as_ptr().expose_provenance() as jlong)
}

fn java_string(mut env: EnvUnowned<'_>, text: fn() -> String) -> JString<'_> {
    env.with_env(|env| env.new_string(text())).resolve::<ThrowRuntimeExAndDefault>()
}

#[unsafe(export_name = "JNI_OnLoad")]
extern "system" fn on_load(_: *mut jni::sys::JavaVM, _: *mut ()) -> jint {
    #[cfg(windows)]
    if !stay_loaded() {
        return jni::sys::JNI_ERR;
    }
    guard::silence_panics();
    JNI_VERSION_1_8
}

/// Keeps the library loaded when its class loader is collected. On other systems, see `build.rs`.
#[cfg(windows)]
fn stay_loaded() -> bool {
    use std::ffi::c_void;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, name_or_address: *const u16, module: *mut *mut c_void) -> i32;
    }
    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    static IN_THIS_LIBRARY: u16 = 0;

    let mut module = std::ptr::null_mut();
    // SAFETY: the address is only compared with those of the modules, and the handle has a place to go.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, &raw const IN_THIS_LIBRARY, &raw mut module) != 0 }
}
