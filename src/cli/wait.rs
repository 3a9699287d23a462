//! Follows a run from the command line until it ends.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::console;
use super::progress::Progress;
use crate::error::{Context, Error, Result};
use crate::runs::{Results, Run};

/// While this lives, the first Ctrl-C or SIGTERM sets a flag, and only the second ends the process.
/// A hang-up always ends it, and leaves the run going.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> Result<Self> {
        let flag = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag))
                .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&flag)))
                .or_failure(|| "cannot handle signals".into())?;
        }
        Ok(Self(flag))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Relaxed)
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.has_come() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Shows progress until the run ends. An interrupt stops the run.
pub fn for_result(run: &Run, interrupt: Option<Interrupt>) -> Result<Results> {
    let (id, mut progress) = (run.id(), Progress::new(run.id()));
    let outcome = run.wait_watched(move |seen| {
        progress.show(seen);
        interrupt.as_ref().map_or(ControlFlow::Continue(()), Interrupt::flow)
    });
    if let Err(Error::Stopped) = outcome {
        console::tell(&format!(
            "Run {id} is stopped. Its work is kept, and `cdml resume {id}` takes it up again."
        ));
    }
    outcome
}
