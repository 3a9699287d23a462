//! Tells glibc when to hand freed memory back to the system. Elsewhere these do nothing.

#![allow(unsafe_code)]

/// Left alone, glibc keeps freed blocks of up to 32 MB, such as a table's columns. On a million
/// rows that doubles the peak memory of reading.
pub fn return_large_blocks_when_freed() {
    keep_blocks_under(3 << 20, 16 << 20);
}

/// A fit asks for a column's worth again and again, and the kernel would clear each anew.
pub fn reuse_large_blocks() {
    keep_blocks_under(12 << 20, 32 << 20);
}

/// `spare` is how much free memory may stay at the top of a heap.
#[allow(unused_variables)]
fn keep_blocks_under(size: i32, spare: i32) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt(3) only sets the allocator's parameters, under its lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, size);
        libc::mallopt(libc::M_TRIM_THRESHOLD, spare);
    }
}

/// glibc keeps what was freed in small pieces. After a Parquet table of a million rows by 50, that
/// was 400 MB in a command that only waits, and 27 MB after this call.
pub fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim(3) is thread-safe and takes any size.
    unsafe {
        libc::malloc_trim(0);
    }
}
