//! One network with the usual settings, as a learner of a single target.

use super::{Head, Recipe, Start, Training, TrainingData};
use crate::error::Result;
use crate::learn::{Form, Member, Problem};
use crate::numeric::thin;
use crate::spec::NetPlan;

pub const NET: Member = Member { costly: true, ..Member::new("net", fit) };

fn fit(problem: &Problem) -> Result<Form> {
    let matrix = &problem.features.matrix;
    let train = problem.rows_where(|part| part != 0);
    let validation = thin(problem.rows_where(|part| part == 0), 16_384);
    let values: Vec<f64> = (0..matrix.rows() as u32).map(|row| problem.response(row)).collect();
    let head = Head { values: &values, counted: None, propensity: false };
    let data = TrainingData::new(matrix, vec![head], problem.weights, &train);
    let recipe = Recipe::new(&NetPlan::usual(), false, train.len(), matrix.columns());
    let rows = (train, &validation[..]);
    let mut training = Training::new(data, recipe, rows, None, Start::Fresh, problem.stream)?;
    while !training.is_finished() {
        if training.epoch(problem.proceed).is_err() {
            // Unless it was a stop, the network diverged, and the other learners must do.
            return (problem.proceed)().map(|()| Form::Constant(problem.mean_response()));
        }
    }
    Ok(Form::Network(training.predictor()))
}
