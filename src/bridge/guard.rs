//! Keeps panics away from the JVM, and off its console.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once, PoisonError};

/// Where recent panics happened, by their message. A panic may be caught on another thread than it began on.
static PLACES: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());
const PLACES_KEPT: usize = 16;

/// Runs `body`, and turns a panic into its description.
#[inline]
pub fn catch<R>(body: impl FnOnce() -> R) -> Result<R, String> {
    panic::catch_unwind(AssertUnwindSafe(body)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let message = message.unwrap_or_default();
        let places = PLACES.lock().unwrap_or_else(PoisonError::into_inner);
        match places.iter().rfind(|(known, _)| known == message) {
            Some((_, place)) => format!("panicked at {place}: {message}"),
            None => format!("panicked: {message}"),
        }
    })
}

/// Replaces the hook that prints panics by one that notes where they happened. It is this library's alone.
pub fn silence_panics() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        panic::set_hook(Box::new(|info| {
            let mut places = PLACES.lock().unwrap_or_else(PoisonError::into_inner);
            if places.len() == PLACES_KEPT {
                places.remove(0);
            }
            let place = info.location().map(ToString::to_string).unwrap_or_default();
            places.push((info.payload_as_str().unwrap_or_default().to_owned(), place));
        }));
    });
}
