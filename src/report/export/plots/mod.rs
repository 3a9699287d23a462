//! The figures of the HTML report. Each is `None` where a run has nothing for it to show.

mod chart;
mod checks;
mod dose;
mod forests;
mod over_time;
mod sensitivity;
mod sweep;
mod varying;

pub use checks::{errors, losses, overlap, residuals, scatter};
pub use dose::dose_curve;
pub use forests::{alternatives, breakdown, gamma_path, listing, repeats, runs};
pub use over_time::{event_study, schedule};
pub use sensitivity::contours;
pub use sweep::{shuffles, specification_curve};
pub use varying::{modifiers, who_benefits};

type Figures = crate::error::Result<Option<maud::Html>>;
