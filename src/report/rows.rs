//! CSV files with a line for each row of a design: its predictions, or a simulated table.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::Write;

use super::words::printable;
use crate::design::{Category, Design};
use crate::error::{Context, Result, refuse};
use crate::infer::{HeldOut, Nuisance, Question};
use crate::spec::Plan;

/// A spreadsheet takes text that begins with one of these for a formula.
pub(super) const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// A line for each held-out row of each repeat, which `predictions` gives for an outcome and a repeat.
/// Repeats and folds count from one, as on screen. With several outcomes a last column names the line's.
/// With `effects`, it has the row's effect.
pub fn write_predictions(
    out: impl Write,
    design: &Design,
    (plan, repeats): (&Plan, &[usize]),
    effects: Option<&[f64]>,
    mut predictions: impl FnMut(usize, usize) -> Result<HeldOut>,
) -> Result<()> {
    let failed = || "the predictions cannot be written".to_owned();
    let columns =
        |own| Vec::from_iter(Question::new(own, plan).nuisances.iter().map(Nuisance::column));
    let (predicted, is_alone) = (columns(design), design.other_outcomes.is_empty());
    if design.outcomes().skip(1).any(|own| columns(own) != predicted) {
        refuse!(
            "these outcomes' predictions have different columns: fit each alone to export them"
        );
    }
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    let (known, residuals) = (["treatment", "outcome"], ["treatment_residual", "outcome_residual"]);
    let named =
        |name: &str| Vec::from_iter((!is_alone).then(|| spreadsheet_text(name).into_owned()));
    writer
        .serialize((
            ["row", "repeat", "fold"],
            known,
            predicted,
            residuals,
            named("outcome_name"),
            effects.map(|_| "effect").as_slice(),
        ))
        .or_failure(failed)?;
    let mut line = Vec::new();
    for (outcome, design) in design.outcomes().enumerate() {
        let (question, name) = (Question::new(design, plan), named(&design.names.outcome));
        for &repeat in repeats {
            let held_out = predictions(outcome, repeat)?;
            for (i, residuals) in question.residuals(&held_out).enumerate() {
                let row = held_out.rows[i] as usize;
                let place = (design.file_rows[row], repeat + 1, held_out.folds[i] + 1);
                let known = [design.treatment[row], design.outcome[row]];
                line.clear();
                line.extend(held_out.values.iter().map(|values| values[i]));
                let effect = effects.map(|all| all[row]);
                writer
                    .serialize((place, known, &line, residuals, &name, effect.as_slice()))
                    .or_failure(failed)?;
            }
        }
    }
    writer.flush().or_failure(failed)
}

/// A line for each new row, with its effect and whether the rule treats it.
pub fn write_effects(out: impl Write, rows: &[u64], effects: &[f64], treat: &[f64]) -> Result<()> {
    let failed = || "the effects cannot be written".to_owned();
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    writer.write_record(["row", "effect", "treat"]).or_failure(failed)?;
    for ((row, effect), treat) in rows.iter().zip(effects).zip(treat) {
        writer.serialize((row, effect, treat.to_string())).or_failure(failed)?;
    }
    writer.flush().or_failure(failed)
}

/// The outcome as `y`, the treatment as `d`, the encoded features with gaps left empty, and a label
/// for the level of each large category.
pub fn write_table(out: impl Write, design: &Design) -> Result<()> {
    let failed = || "the table cannot be written".to_owned();
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    let sources: Vec<String> = design.sources().map(String::from).collect();
    writer.write_record(table_header(&sources)).or_failure(failed)?;
    let mut features = Vec::new();
    for row in 0..design.rows() {
        let values = (0..design.features.columns()).map(|j| without_rounding_noise(design, row, j));
        features.clear();
        features.extend(values.map(|value| (!value.is_nan()).then_some(value)));
        let label = |category: &Category| format!("level_{}", category.ids[row] + 1);
        let labels: Vec<String> = design.categories.iter().map(label).collect();
        let line = (design.outcome[row], design.treatment[row], &features, labels);
        writer.serialize(line).or_failure(failed)?;
    }
    writer.flush().or_failure(failed)
}

/// A column that was encoded as several, or that is called `y` or `d`, gets numbered names.
fn table_header(sources: &[String]) -> Vec<String> {
    let mut header = vec!["y".to_owned(), "d".to_owned()];
    let mut uses: HashMap<&str, usize> = HashMap::from([("y", 1), ("d", 1)]);
    sources.iter().for_each(|source| *uses.entry(source).or_default() += 1);
    let mut taken: HashSet<String> = uses.keys().map(|&name| name.to_owned()).collect();
    let mut numbers: HashMap<&str, usize> = HashMap::new();
    for source in sources {
        let mut name = source.clone();
        while uses[source.as_str()] > 1 && !taken.insert(name.clone()) {
            let number = numbers.entry(source).or_default();
            *number += 1;
            name = format!("{source}_{number}");
        }
        header.push(spreadsheet_text(&name).into());
    }
    header
}

/// Text that a spreadsheet will not take for a formula.
pub(super) fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    if text.trim_start().starts_with(FORMULA_STARTS) { format!("'{text}").into() } else { text }
}

/// A feature is stored to seven digits of its range, and the digits after those are noise.
fn without_rounding_noise(design: &Design, row: usize, feature: usize) -> f64 {
    let [_, range] = design.feature_units[feature];
    let decimals = (-(2e-7 * range).log10()).clamp(0.0, 300.0) as i32;
    (design.feature_value(row, feature) * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::fixtures::plan;
    use crate::numeric::Matrix;
    use crate::spec::Model;

    fn design() -> Design {
        let features = Matrix::new(vec![0.5, f32::NAN, 1.0, 2.0], 2, 2);
        let design = Design::new(features, vec![1.0, 0.0], vec![3.0, 4.0]);
        Design { feature_units: vec![[1e9, 1.0], [0.0, 1.0]], file_rows: vec![2, 7], ..design }
    }

    #[test]
    fn predictions_carry_the_files_row_numbers_and_their_residuals() {
        let values = vec![vec![0.25], vec![1.0], vec![5.0]];
        let held_out = HeldOut { rows: vec![1], folds: vec![0], values, ..HeldOut::default() };
        let mut out = Vec::new();
        write_predictions(&mut out, &design(), (&plan(Model::Ate), &[0]), None, |_, _| {
            Ok(held_out.clone())
        })
        .unwrap();
        assert_eq!(
            String::from_utf8(out).unwrap(),
            "row,repeat,fold,treatment,outcome,predicted_treatment,predicted_outcome_if_untreated,\
             predicted_outcome_if_treated,treatment_residual,outcome_residual\n\
             7,1,1,0.0,4.0,0.25,1.0,5.0,-0.25,2.0\n"
        );
    }

    #[test]
    fn a_table_keeps_its_levels_and_gaps_and_names_each_column_once() {
        let mut out = Vec::new();
        let categories = vec![Category { source: "firm".into(), ids: vec![59, 0], count: 60 }];
        write_table(&mut out, &Design { categories, ..design() }).unwrap();
        let expected =
            "y,d,x0,x1,firm\n3.0,1.0,1000000000.5,,level_60\n4.0,0.0,1000000001.0,2.0,level_1\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
        let sources = ["y", "a", "a", "a_1", "=1+1"].map(String::from);
        assert_eq!(table_header(&sources), ["y", "d", "y_1", "a_2", "a_3", "a_1", "'=1+1"]);
    }
}
