//! One quick learner's held-out predictions of the treatment, for a look before the fit.

use super::folds::Folds;
use super::pool::run_each;
use super::responses::{Responses, TREATMENT};
use super::{Fitter, Host, Recorder};
use crate::design::{Design, is_binary};
use crate::error::Result;
use crate::learn::SPLINES;
use crate::spec::{Learner, Method, Model};

/// One for each row. The splines find curves and products, and never see the outcome.
pub fn predict_treatment(design: &Design, host: &dyn Host, threads: usize) -> Result<Vec<f64>> {
    let model =
        if is_binary(&design.treatment) && !design.sweeps { Model::Ate } else { Model::Plr };
    let plan = Method { model, learner: Some(Learner::Lasso), ..Method::default() }.check()?;
    let fitter = Fitter::new(design, &plan, Recorder::new(host).detached(), threads);
    let folds = Folds::new(&fitter, 0, threads)?;
    let responses = Responses::new(&fitter, &folds, &[0.0], threads)?;
    let each: Vec<usize> = (0..folds.each.len()).collect();
    let by_fold = run_each(threads, &each, |&fold| responses.predict(&SPLINES, fold, TREATMENT))?;
    Ok(responses.held_out(TREATMENT, by_fold.iter()))
}
