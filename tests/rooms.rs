//! Each room uses only those before it, and only some may use `unsafe`.

use std::fs;
use std::path::{Path, PathBuf};

const ROOMS: [&str; 12] =
    ["error", "dtype", "layout", "memory", "simd", "parallel", "tensor", "kernel", "op", "ops", "plan", "bridge"];
const UNSAFE_ROOMS: [&str; 5] = ["memory", "simd", "parallel", "tensor", "bridge"];

fn sources(path: PathBuf) -> Vec<(PathBuf, String)> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => {
            let file = path.with_extension("rs");
            let text = fs::read_to_string(&file).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
            vec![(file, code)]
        }
    }
}

/// The first name of each path that starts at `crate`.
fn rooms_used(code: &str) -> Vec<&str> {
    let first_name = |path: &'_ str| path.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap().to_owned();
    let names: Vec<_> = (code.split("crate::").skip(1))
        .flat_map(|path| {
            path.strip_prefix('{').map_or(vec![path], |group| group.split('}').next().unwrap().split(',').collect())
        })
        .map(first_name)
        .collect();
    ROOMS.into_iter().filter(|room| names.iter().any(|name| name == room)).collect()
}

#[test]
fn rooms_keep_their_order_and_their_safety() {
    for (index, room) in ROOMS.into_iter().enumerate() {
        for (file, code) in sources(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(room)) {
            for used in rooms_used(&code) {
                assert!(ROOMS[..=index].contains(&used), "{} uses {used}", file.display());
            }
            let has_unsafe = code.contains("unsafe ") || code.contains("unsafe{");
            assert!(!has_unsafe || UNSAFE_ROOMS.contains(&room), "{} uses unsafe", file.display());
        }
    }
}
