//! A sweep's fits as units of work, side by side on the cores.

mod checking;
mod sharing;
mod shuffle;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use self::checking::{Origin, check};
use self::sharing::{SCRATCH, Seat};
use crate::data;
use crate::design::Design;
use crate::error::{Error, Result};
use crate::event::{Ending, Event};
use crate::finding::Severity;
use crate::fit::{Fitter, Host, Recorder, run_each};
use crate::infer;
use crate::numeric::Stream;
use crate::spec::{Checked, Layout, SweepPlan, Variant};

/// What a sweep needs of its run, besides a host.
pub trait Shelf: Sync {
    fn layout(&self) -> Result<&Layout>;

    fn rows(&self, fingerprint: &str) -> Result<Design>;

    /// Frees the checkpoints whose keys begin so.
    fn clear(&self, prefix: &str);
}

pub struct Sweeper<'a> {
    pub plan: &'a SweepPlan,
    pub host: &'a dyn Host,
    pub shelf: &'a dyn Shelf,
    pub threads: usize,
}

fn key(unit: usize) -> String {
    format!("fit{unit}")
}

pub fn is_done(recorder: Recorder, unit: usize) -> Result<bool> {
    Ok(recorder.load::<Ending>(&key(unit))?.is_some())
}

impl Sweeper<'_> {
    /// A fit to a core keeps them busier than a fit on all of them does, so only the last fits, and
    /// those that crowd the memory, get more than one.
    pub fn run(&self, units: &[usize]) -> Result<Vec<Ending>> {
        let (layout, recorder) = (self.shelf.layout()?, Recorder::new(self.host));
        let sizes = layout.entries.iter().flat_map(|entry| &entry.checked).map(|own| own.bytes);
        let lanes = data::most_abreast(sizes.max().unwrap_or(0)).min(self.threads);
        let left = AtomicUsize::new(units.len());
        run_each(lanes, units, |&unit| {
            let entry = layout.entries.get(unit);
            let Some((variant, Ok(checked))) = entry.map(|own| (&own.variant, &own.checked)) else {
                return Err(Error::Failure("the sweep's list of fits is damaged".into()));
            };
            let threads = self.threads / lanes.min(left.load(Relaxed));
            let ending =
                recorder.remember(&key(unit), || self.fit(unit, variant, checked, threads))?;
            left.fetch_sub(1, Relaxed);
            self.host.emit(Event::Ended { fit: unit, ending: ending.clone() });
            self.shelf.clear(&sharing::own_prefix(unit));
            Ok(ending)
        })
    }

    /// Emits the result, once every unit is done.
    pub fn finish(&self) -> Result<()> {
        let endings = self.run(&self.plan.units)?;
        self.shelf.clear(SCRATCH);
        self.host.emit(Event::Swept(self.plan.units.iter().copied().zip(endings).collect()));
        Ok(())
    }

    /// Fails only for what a resumption may mend. A fit that cannot be made ends as refused.
    fn fit(&self, unit: usize, of: &Variant, checked: &Checked, threads: usize) -> Result<Ending> {
        self.host.proceed()?;
        let (plan, mut design) = (&checked.plan, self.shelf.rows(&checked.rows)?);
        let mut rows = checked.rows.clone();
        if let Variant::Shuffled(number) = *of {
            shuffle::treatment(
                &mut design,
                Stream::new(plan.seed).named("shuffle").numbered(number),
            );
            rows += &format!(" shuffled {number}");
            if let Err(refusal) = infer::validate(&design, plan) {
                return Ok(Ending::Refused(refusal.to_string()));
            }
        }
        let seat = Seat::new(self.host, unit, &rows, plan);
        let analysis = match Fitter::new(&design, plan, Recorder::new(&seat), threads).result() {
            Ok(result) => result.analysis,
            Err(error) if error == Error::Stopped || seat.has_failed() => return Err(error),
            Err(refusal) => return Ok(Ending::Refused(refusal.to_string())),
        };
        let own = analysis.findings.into_iter().filter(|own| own.severity == Severity::Warning);
        let warnings = checked.warnings.iter().cloned().chain(own).collect();
        let ending = Ending::Fitted { estimate: analysis.estimate, rows: analysis.rows, warnings };
        let unfit = |_| Ending::Refused("its result holds a number that is not finite".into());
        Ok(serde_json::from_value(serde_json::json!(ending)).unwrap_or_else(unfit))
    }
}
