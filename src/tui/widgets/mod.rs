//! The parts that views are drawn from. None of them knows about tables or runs.

mod bars;
mod cursor;
mod forest;
mod panes;
mod plot;
mod raster;
mod scale;
mod screen;
mod table;
mod text;

pub use bars::{gauge, histogram, slider, sparkline};
pub use cursor::{Cursor, cycled};
pub use forest::Forest;
pub use panes::{Slot, arrange};
pub use plot::Plot;
pub use raster::Stroke;
pub use scale::Scale;
pub use screen::{Screen, Target, below, indented, split};
pub use table::{Cell, ScreenColumn, Table};
pub use text::{Text, muted, plain, strong};
