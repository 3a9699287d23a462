//! Cross-fitting: from a design and a plan to held-out predictions and a result.

mod host;

pub use host::Host;
