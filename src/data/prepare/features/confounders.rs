//! Never leaves out, or half uses, a column that predicts both the treatment and the outcome.

use std::sync::Arc;

use rayon::prelude::*;

use super::copies::Copy;
use super::{Feature, Objection, Standing, as_levels, overlap};
use crate::data::prepare::evidence::{
    BEYOND_CHANCE, Levels, QuickFit, Residuals, chi_squared_p, gather, score_p, stranger,
};
use crate::data::prepare::variable::distinct;
use crate::data::prepare::{Scene, vocabulary};
use crate::data::table::{Column, Purpose, Values};
use crate::design::Description;
use crate::error::{Result, refuse};
use crate::finding::{Cause, Finding, Kind, Part};
use crate::words::{listed, quoted, typed};

/// A column that is presumed to be no feature costs little as one, so less evidence brings it back.
const SUGGESTIVE: f64 = 0.01;

/// The features to fit, given the evidence about those that are in doubt and those that may be codes.
pub fn review(
    scene: &Scene,
    features: &[Feature],
    about: &mut Description,
) -> Result<Vec<Arc<Column>>> {
    ask_about_contrast(scene, features)?;
    // Forced here, since a worker that waited for it could be the one asked to compute it.
    let needs_fit =
        |feature: &Feature| feature.objection.is_some() || codes(scene, feature).is_some();
    if features.par_iter().any(needs_fit) {
        scene.fit();
    }
    let verdicts: Vec<Result<Verdict>> =
        features.par_iter().map(|each| judge(scene, each)).collect();
    let mut verdicts = verdicts.into_iter().collect::<Result<Vec<_>>>()?;
    spare_finer_codes(scene, features, &mut verdicts);
    let (mut used, mut idle) = (Vec::new(), Vec::<Finding>::new());
    for (Feature { candidate, column, objection }, verdict) in features.iter().zip(verdicts) {
        let (Verdict { as_is, by_level }, name) = (verdict, &column.name);
        if as_is {
            used.push(column.clone());
        }
        if by_level {
            used.push(as_levels(column)?);
        }
        let cause = match objection {
            None if !by_level => continue,
            _ if as_is || by_level => {
                let note = Kind::Confounds { by_level }.note().about([name]);
                about.findings.push(note.remedy("exclude", name));
                continue;
            }
            _ if scene.roles.clusters.contains(&candidate.position) => Cause::ClusterId,
            Some(Objection::Presumed(cause)) => *cause,
            Some(Objection::Restates(Copy { how, part, original })) => {
                let note = Kind::Restates { how: *how, part: *part }.note().about([name, original]);
                about.findings.push(note.remedy("keep", name));
                continue;
            }
            _ => continue,
        };
        let note = Kind::LeftOut(cause).note().about([name]);
        match idle.iter_mut().find(|alike| alike.kind == note.kind) {
            _ if matches!(cause, Cause::Ingredient | Cause::Product) => {
                about.findings.push(note.remedy("keep", name))
            }
            Some(alike) => alike.columns.push(name.clone()),
            None => idle.push(note),
        }
    }
    about.findings.extend(idle);
    Ok(used)
}

/// The forms in which a column is used.
#[derive(Default)]
struct Verdict {
    as_is: bool,
    by_level: bool,
}

fn judge(scene: &Scene, feature: &Feature) -> Result<Verdict> {
    let Feature { column, objection, .. } = feature;
    let by_level = |ordered| {
        let levels = Levels::of(column, &scene.rows);
        levels.is_some_and(|levels| confounds_by_level(scene, scene.fit(), &levels, ordered))
    };
    let has_trend = || {
        column.finite_numbers(&scene.table.file_rows).is_ok()
            && scene.fit().trend_p(column) < SUGGESTIVE
            && overlap::Arms::new(scene.variables).settled_by(column).is_none()
    };
    Ok(match objection {
        None => {
            let confound = |levels| confounds_by_level(scene, scene.fit(), &levels, true);
            Verdict { as_is: true, by_level: codes(scene, feature).is_some_and(confound) }
        }
        Some(Objection::Presumed(Cause::RowId)) => {
            // A frame's index may rank the outcome within parts of the file.
            let is_telling = column.purpose != Purpose::RowLabels && !is_sorted(scene, column);
            Verdict { as_is: is_telling && has_trend(), by_level: is_telling && by_level(false) }
        }
        Some(Objection::Presumed(Cause::ClusterId | Cause::FreeText)) => {
            // The numbers of units that were treated whole follow the treatment only by chance.
            let is_treated_whole = vocabulary::is_unit(&column.name)
                && Levels::of(column, &scene.rows).is_some_and(|own| own.fix(&scene.cause()));
            Verdict { as_is: !is_treated_whole && has_trend(), by_level: by_level(false) }
        }
        Some(Objection::Restates(copy)) if could_be_baseline(scene, column, copy) => {
            let (name, argument) = (quoted(&column.name), typed(&column.name));
            refuse!(
                "the feature {name} {}, and the estimate depends on it. If it was known before the \
                 treatment, as an earlier value is, add --keep {argument}; if it restates or \
                 follows from that column, add --exclude {argument}",
                copy.phrase()
            )
        }
        Some(_) => Verdict::default(),
    })
}

/// Where several columns confound by level, as a trade and its sector do, the coarsest may be enough.
fn spare_finer_codes(scene: &Scene, features: &[Feature], verdicts: &mut [Verdict]) {
    const MOST_REFITS: usize = 8;
    let coded = (0..features.len()).filter(|&at| verdicts[at].by_level);
    let mut coded: Vec<_> =
        coded.filter_map(|at| Some((at, Levels::of(&features[at].column, &scene.rows)?))).collect();
    coded.sort_by_key(|(_, levels)| levels.count_all());
    let mut known = scene.features.clone();
    for (rank, (at, levels)) in coded.iter().enumerate().take(MOST_REFITS) {
        let Feature { column, objection, .. } = &features[*at];
        let fit = || QuickFit::new(&known, scene.variables, &scene.rows, scene.bends);
        verdicts[*at].by_level =
            rank == 0 || confounds_by_level(scene, &fit(), levels, objection.is_none());
        known.extend(as_levels(column).ok().filter(|_| verdicts[*at].by_level));
    }
}

/// The levels of a number whose values repeat as codes do. Learners that bend make out a few levels
/// by themselves.
fn codes(scene: &Scene, Feature { column, candidate, .. }: &Feature) -> Option<Levels> {
    let fewest = if scene.bends { 6 } else { 3 };
    // Diagnoses and census tracts have two decimals at most. Single precision may have rounded them.
    let is_measured = |value: &f64| {
        let hundredths = 100.0 * value;
        (hundredths - hundredths.round()).abs() > 1e-7 * hundredths.abs()
    };
    column
        .amounts()
        .filter(|all| candidate.standing < Standing::Kept && distinct(all, fewest) == fewest)
        .filter(|all| !all.iter().any(is_measured))?;
    Levels::of(column, &scene.rows).filter(|own| 10 * own.count_all() < 9 * scene.rows.len())
}

/// Whether the levels predict both residuals, by enough to move the estimate or its error.
fn confounds_by_level(scene: &Scene, fit: &QuickFit, levels: &Levels, ordered: bool) -> bool {
    let threshold = if ordered { BEYOND_CHANCE } else { SUGGESTIVE };
    let Residuals { cause, treatment, outcome } = &fit.residuals;
    let clusters = scene.roles.clusters.first().map(|&at| &scene.table.columns[at]);
    let apart = clusters.and_then(|own| levels.across(|place| own.key(scene.rows[place])));
    if apart.as_ref().unwrap_or(levels).share_p(cause, ordered) > threshold
        || levels.fix(&scene.cause())
    {
        return false;
    }
    let (size, errors) = (cause.len(), fit.residuals.errors());
    let scores: Vec<f64> = cause.iter().zip(&errors).map(|(z, e)| z * e).collect();
    let inflation = levels.design_effect(&scores).max(1.0);
    let [pooled, pooled_error] = fit.residuals.estimate(0..size);
    let [cause, treatment, outcome] = [cause, treatment, outcome].map(|each| levels.within(each));
    let [within, within_error] = Residuals { cause, treatment, outcome }.estimate(0..size);
    let variance = within_error.powi(2) + inflation * pooled_error.powi(2);
    let slopes_differ = chi_squared_p((within - pooled).powi(2) / variance, 1.0) < threshold;
    // Clustered errors already allow for shocks that small levels share, which fixed effects would
    // learn badly. There only a bias counts.
    let is_allowed_for = !scene.roles.clusters.is_empty() && 10 * levels.count_all() > size;
    let is_material = (within - pooled).abs() > 0.5 * fit.final_error() || inflation > 1.5;
    slopes_differ
        || (!is_allowed_for && is_material && levels.share_p(&errors, ordered) < threshold)
}

/// Whether the file is in the order of some other column, which a row id then only restates. Sorted
/// by the outcome or the treatment, it would soak up the effect.
fn is_sorted(scene: &Scene, id: &Column) -> bool {
    let count = scene.rows.len();
    let in_order = |column: &Arc<Column>| {
        let keys = match &column.values {
            Values::Numbers(values, _) => gather(values, &scene.rows),
            Values::Text(text, ..) => {
                scene.rows.iter().map(|&row| text.codes[row].into()).collect()
            }
            Values::Unusable(_) => return false,
        };
        let steps =
            |rising: bool| keys.windows(2).filter(move |w| w[0] != w[1] && (w[0] < w[1]) == rising);
        let by_chance = (0..count).filter(|&at| keys[at] < keys[stranger(at, count)]).count();
        // Labels that never repeat are numbered in the file's order.
        let is_unique = column.amounts().is_none() && steps(true).count() + 1 == count;
        !is_unique && 5 * steps(true).count().min(steps(false).count()) < by_chance
    };
    let others = scene.table.columns.iter().filter(|column| column.name != id.name);
    others.into_iter().any(in_order)
}

/// A column that nearly equals a variable is either a spoilt copy or an earlier value. The rows in
/// which they differ tell: there, the other variable follows the original and ignores a copy.
fn could_be_baseline(scene: &Scene, column: &Column, copy: &Copy) -> bool {
    let (true, Some(values)) = (copy.is_near(), column.amounts()) else { return false };
    let fit: &QuickFit = scene.fit();
    let Residuals { cause, treatment, outcome } = &fit.residuals;
    let (original, other) = match copy.part {
        Part::Outcome => (outcome, cause),
        Part::Treatment => (treatment, outcome),
        Part::Instrument => (cause, outcome),
    };
    let own = fit.leftover(gather(values, &scene.rows));
    let is_idle = score_p(own.iter().zip(other).map(|(x, y)| x * y)) > BEYOND_CHANCE;
    let adds = Residuals::adds_p(&own, original, other) < SUGGESTIVE;
    adds || !(is_idle || Residuals::adds_p(original, &own, other) < SUGGESTIVE)
}

/// A change from a baseline is confounded by that baseline, if it also decides who is treated. Which
/// part came first cannot be told, but a baseline that is harmless predicts nothing of the treatment.
fn ask_about_contrast(scene: &Scene, features: &[Feature]) -> Result<()> {
    let is_part =
        |each: &&Feature| matches!(each.objection, Some(Objection::Presumed(Cause::Ingredient)));
    let parts: Vec<&Arc<Column>> =
        features.iter().filter(is_part).map(|each| &each.column).collect();
    let outcome = scene.derived.iter().find(|column| column.position == scene.roles.outcome);
    let predicts = |part: &&Arc<Column>| {
        let own = part.amounts().map(|all| scene.fit().leftover(gather(all, &scene.rows)));
        let cause = &scene.fit().residuals.cause;
        own.is_some_and(|own| score_p(own.iter().zip(cause).map(|(x, z)| x * z)) < BEYOND_CHANCE)
    };
    // The user who has kept or excluded one of the parts has answered already.
    let is_open = outcome
        .is_some_and(|own| own.is_contrast && own.sources.len() == parts.len() && parts.len() > 1);
    if is_open && parts.iter().all(predicts) {
        let names: Vec<&str> = parts.iter().map(|part| &*part.name).collect();
        refuse!(
            "the outcome is derived from {}, which also predict the treatment. If one was known \
             before the treatment, as a baseline is, name it with --keep; if none was, add \
             --exclude {}",
            listed(&names),
            typed(&names.join(","))
        );
    }
    Ok(())
}
