//! Files mapped into memory, for workspaces.

use std::fs::OpenOptions;
use std::io;
use std::sync::{Mutex, PoisonError};

use memmap2::{MmapOptions, MmapRaw};

static MAPPED: Mutex<Vec<MmapRaw>> = Mutex::new(Vec::new());

/// Maps the first `bytes` of a file for reading and writing, and returns their address.
pub fn map_file(path: &str, bytes: usize) -> io::Result<*mut u8> {
    let file = OpenOptions::new().read(true).write(true).open(path)?;
    // Touching a page beyond the end of the file would raise SIGBUS.
    if file.metadata()?.len() < bytes as u64 {
        file.set_len(bytes as u64)?;
    }
    let mapping = MmapOptions::new().len(bytes).map_raw(&file)?;
    let address = mapping.as_mut_ptr();
    MAPPED.lock().unwrap_or_else(PoisonError::into_inner).push(mapping);
    Ok(address)
}

pub fn unmap_file(address: *mut u8) {
    MAPPED.lock().unwrap_or_else(PoisonError::into_inner).retain(|mapping| mapping.as_mut_ptr() != address);
}
