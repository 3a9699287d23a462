//! Hands freed memory back to the system, for the worker to use.

/// glibc keeps what was freed in small pieces. After a Parquet table of a million rows by 50, that
/// was 400 MB in a command that only waits, and 27 MB after this call.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
pub fn release_freed() {
    // SAFETY: malloc_trim(3) is thread-safe and takes any size.
    unsafe { libc::malloc_trim(0) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_freed() {}
