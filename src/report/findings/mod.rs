//! Findings in words.

mod panel;

use super::numbers::{bytes, number, number_like, p_phrase};
use super::words::capitalised;
use crate::finding::{Cause, Finding, Kind, Leak, Residue, Severity};
use crate::infer::WEAK_F;
use crate::words::{count, counted, listed, quoted, typed};

/// A finding's words. The statement stands alone, for a reader; the advice is for the author.
pub struct Words {
    /// For a check, a few words such as "folds agree". Otherwise whole sentences.
    pub statement: String,
    pub advice: String,
}

impl Words {
    /// The statement as a sentence.
    pub fn sentence(&self) -> String {
        format!("{}.", capitalised(self.statement.trim_end_matches('.')))
    }

    pub fn in_full(&self) -> String {
        format!("{} {}", self.sentence(), self.advice).trim_end().into()
    }
}

/// A statement and its facts, then after a semicolon any advice and its figures.
macro_rules! say {
    ($statement:literal $(, $fact:expr)* $(; $advice:literal $(, $figure:expr)*)?) => {
        Words {
            statement: format!($statement $(, $fact)*),
            advice: String::new() $(+ &format!($advice $(, $figure)*))?,
        }
    };
}
use say;

pub fn worded(finding: &Finding) -> Words {
    let (columns, failed) = (listed(&finding.columns), finding.is_fault());
    let column = |at: usize| finding.columns.get(at).map_or_default(|name| quoted(name));
    let remedy = |at: usize| {
        let flag = |(setting, value): &(String, String)| match &**value {
            "" => format!("--{setting}"),
            _ => format!("--{setting} {}", typed(value)),
        };
        finding.remedy.get(at).map_or_default(flag)
    };
    let (first, second) = (remedy(0), remedy(1));
    let rows = |rows: &usize| counted(*rows, "row");
    let pick = |test: &bool, yes: &'static str, no: &'static str| if *test { yes } else { no };
    // A logarithm would drop the rows at zero or below, and so select on the column.
    let compression = |positive| pick(positive, "log", "asinh");
    let alone = finding.columns.first().map_or_default(|name| {
        format!(" Another --model takes one treatment: give it -d {}, with the others among the features.", typed(name))
    });
    match &finding.kind {
        Kind::Sheet { read, others } => {
            say!("Sheet {} was read; {first} chooses another: {}.", quoted(read), listed(others))
        }
        Kind::Member { read, others } => {
            say!("Table {} was read; {first} chooses another: {}.", quoted(read), listed(others))
        }
        Kind::NoHeader { row } => {
            say!(
                "Row {row} holds values and no names, so the columns are column1, column2 and so on."
            )
        }
        Kind::Titles { header } => {
            say!("The header is in row {header}; the rows above it were skipped.")
        }
        Kind::UnitsRow { row } => {
            say!("Row {row} was skipped: it has units or labels, and no numbers.")
        }
        Kind::Footnotes { from } => {
            say!("From row {from} on there are only notes, which were skipped.")
        }
        Kind::TotalsRow { row, label } => say!(
            "Row {row} was skipped: it holds {}.",
            label.as_deref().map_or("the sums of the columns".into(), quoted)
        ),
        Kind::HiddenColumns => say!("The sheet's hidden columns were read too: {columns}."),
        Kind::HiddenRows { rows, read } => {
            say!("{} the sheet's {}.", pick(read, "Read", "Skipped"), counted(*rows, "hidden row"))
        }
        Kind::StoredAsText { as_amounts } => say!(
            "Stored as text, and read as {}: {columns}.",
            pick(as_amounts, "numbers", "codes, which number() in --derive makes amounts")
        ),
        Kind::Spellings { example: [one, other], joined: true } => {
            say!("In {columns}, labels such as {} and {} count as one.", quoted(one), quoted(other))
        }
        Kind::Spellings { example: [one, other], .. } => say!(
            "In {columns}, labels such as {} and {} look like ids, and count as two.",
            quoted(one), quoted(other); "{first} joins them."
        ),

        Kind::Undefined { entry, rows: lost, first } => say!(
            "{} is undefined, and so missing, in {} (first in row {first}).", quoted(entry), rows(lost);
            "Losing rows by their outcome biases the estimate: asinh is like log, and takes any value."
        ),
        Kind::TakenAsGap { values, rows: gaps, first: row, wild } => say!(
            "In {columns}, {} is taken as a gap ({}, first in row {row}): it {}.", listed(values),
            rows(gaps), pick(wild, "is far beyond every other value", "looks like a code");
            "If it is real, add {first}."
        ),
        Kind::LabelledAmount { code, label } => {
            say!(
                "{columns} is used as numbers, its labelled code {code} ({}) included.",
                quoted(label)
            )
        }
        Kind::FewDoses { values } => say!(
            "The {values} values of {columns} are taken as amounts.";
            "If they are codes, compare each with one of them by {second}, or only two with {first} too."
        ),
        Kind::InPercent => say!("{columns} is in percentage points."),
        Kind::InDays => say!("{columns} is in days."),

        Kind::Incomplete { rows: lost } => {
            say!("Dropped: {} lacked a value of {columns}.", rows(lost))
        }
        Kind::OtherLevels { rows: others } => {
            say!("Left out {} at other levels of {columns}.", rows(others))
        }
        Kind::Weightless { rows: lost } => say!("Left out {} with a weight of zero.", rows(lost)),
        Kind::Singletons { clusters } => say!(
            "Left out {} of a single row, which fixed effects leave nothing to learn from.",
            counted(*clusters, "cluster")
        ),
        Kind::ConfoundedGaps { rows: lost } => say!(
            "Left out {} with a gap in {columns}, which predicts both the treatment and the outcome. \
             Filling the gaps leaves those rows confounded, and they disagree with the others, so \
             the estimate is for the complete rows.",
            rows(lost)
        ),
        Kind::LostOutcomes { lost, rows, by_dose } => {
            let arms = [
                pick(by_dose, "rows with a low dose", "untreated rows"),
                pick(by_dose, "rows with a high dose", "treated rows"),
            ];
            let [control, treated] = [0, 1].map(|arm| {
                let share = whole_percent(lost[arm] as f64 / rows[arm] as f64);
                format!("{} of {} {} ({share})", count(lost[arm]), count(rows[arm]), arms[arm])
            });
            say!(
                "the arms lose outcomes {}", pick(&failed, "unequally", "alike");
                "{columns} is missing in {treated} and {control}. Its estimate is about the rows \
                 in which it is known, and the effect on the others may differ. Unless the features \
                 explain who was lost, the gaps {} even that: fill them with low and with high \
                 values, by {first}, to see how far.", pick(&failed, "bias", "can bias")
            )
        }
        Kind::Panel => {
            say!("The rows are a panel, so fixed effects are absorbed for {columns}."; "{first} turns this off.")
        }
        Kind::TwoByTwo => say!(
            "The treated rows are one cell of {columns}, so both are absorbed: this is a difference \
             in differences, which needs their effects to add up."; "{first} turns this off."
        ),
        Kind::ClusteredByLevel => {
            say!("Standard errors are clustered by {columns}, whose rows belong together.")
        }
        Kind::TimeBlocks { blocks, correlation } => say!(
            "Rows that are neighbours in {columns} are not independent (their scores correlate at \
             {correlation:.2}), so errors and folds go by {blocks} blocks of time."; "{first} turns this off."
        ),
        Kind::FoldsSplitClusters => say!(
            "The levels of {columns} lie within single clusters, so folds of whole clusters would \
             never have seen them. Folds split each cluster instead; standard errors are still clustered."
        ),
        Kind::Memory { bytes: needed } => say!("The fit needs about {} of memory.", bytes(*needed)),

        Kind::LeftOut(cause @ (Cause::Ingredient | Cause::Product)) => say!(
            "Left out {columns}: {}.",
            pick(&(*cause == Cause::Product), "it is derived from the outcome or the treatment", "the outcome is derived from it");
            "If it was known before the treatment, add {first}."
        ),
        Kind::LeftOut(cause) => say!(
            "Left out as {}: {columns}.",
            match cause {
                Cause::RowId => "row ids",
                Cause::ClusterId => "the clusters' ids",
                Cause::FreeText => "names or free text",
                Cause::Constant => "constant or empty",
                Cause::Absorbed => "held by the fixed effects",
                Cause::Repeat => "repeats of other features",
                _ => "of a type that is not read",
            }
        ),
        Kind::Restates { how, part } => say!(
            "Left out {}: it {}.", column(0), how.phrase(*part, finding.columns.get(1).map_or("", |name| name));
            "If it was known before the treatment, add {first}."
        ),
        Kind::Confounds { by_level } => say!(
            "{columns} {} both the treatment and the outcome.",
            pick(by_level, "is used as a category: its levels predict", "looks like an id, but is a feature: it predicts");
            "If the treatment can change it, add {first}."
        ),
        Kind::GapsFilled => say!("Gaps are filled from training rows and flagged in: {columns}."),

        Kind::SlopeIgnoresInstruments => say!(
            "the slope is not the estimate";
            "This slope ignores the instruments. Its gap from the estimate is the confounding that \
             they remove. Look at the first-stage F next."
        ),
        Kind::NoLineAssumed => say!(
            "no line is assumed";
            "This model lets the effect differ from row to row. The slope is what {first} would \
             give, with most weight where both arms are common."
        ),
        Kind::ArmsApart => say!(
            "each arm has its own slope";
            "It gives most weight to rows where that arm and the control are both common. Use {first} \
             to see whether effects differ between kinds of row."
        ),
        Kind::CurveIsFitted => say!(
            "no line is assumed";
            "This model fits a curve, and takes it to have one shape for all rows."
        ),
        Kind::Curvature { positive } if failed => say!(
            "the effect looks curved";
            "The slope differs between low and high doses, and the estimate averages them. See the \
             curve with --model dose, or try the treatment's {} with {first}, or a narrower range of it \
             with {second}.{alone}", compression(positive)
        ),
        Kind::Curvature { .. } => say!(
            "a line fits";
            "The residuals show no curve. Use {first} to see whether the effect differs between kinds of row."
        ),
        Kind::EffectByPropensity if failed && second.is_empty() => say!(
            "the effect varies with the propensity";
            "The estimate weights rows by how much their treatment varies beyond the fixed effects, \
             so it is not the plain average effect. Use {first} to see where effects differ."
        ),
        Kind::EffectByPropensity if failed => say!(
            "the effect varies with the propensity";
            "The estimate weights rows by their overlap, so it is not the plain average effect. Use \
             {second} for that, and {first} to see where effects differ.{alone}"
        ),
        Kind::EffectByPropensity => say!(
            "one slope fits";
            "The effect looks the same for rows that are likely and unlikely to be treated. Use \
             {first} to see whether it differs in other ways."
        ),
        Kind::LeakRemoved { bias, se } => say!(
            "The effect of {} varies from row to row. With one slope for it, {} would have leaked \
             into the estimate for {}. That much is taken out.",
            column(1),
            number_like(*bias, *se),
            column(0)
        ),
        Kind::MayLeak(Leak::Entangled) => say!(
            "The treatment {} nearly follows from {} and the features, so their effects are told \
             apart only by taking each to be the same in every row. If that of {} varies, it leaks into this one.",
            column(0), column(1), column(1);
            "For a power or a product of a treatment, that is the model you asked for, and --model \
             dose or --groups on the one treatment assumes less. Otherwise keep the rows in which \
             the two vary apart, with --where."
        ),
        Kind::MayLeak(Leak::ByPair) => say!(
            "The effect of {} varies with {} and {} together, and part of it leaks into the estimate for {}.",
            column(1), column(2), column(3), column(0);
            "Add their product as a feature, with --derive."
        ),
        Kind::MayLeak(Leak::Intricate) => say!(
            "The effect of {} varies in more ways than the rows can follow, and part of it may leak \
             into the estimate for {}.", column(1), column(0);
            "{}", match finding.columns.get(2) {
                Some(levels) => format!("With --cluster {}, each level can have its own slope.", typed(levels)),
                None => "Fit that treatment alone in -d, with the others among the features.".into(),
            }
        ),
        Kind::PoorPrediction { part, r2 } => say!(
            "the {part} is predicted badly";
            "A held-out R² of {r2:.2} is worse than predicting the mean, so the learner overfits or \
             extrapolates. Try {first}."
        ),
        Kind::WorseThanLeastSquares { part, r2, least_squares } => say!(
            "the learner predicts the {part} far worse than least squares";
            "Its held-out R² is {r2:.2}, against about {least_squares:.2}. What it misses can bias the \
             estimate: use {first}."
        ),
        Kind::HeavyTails { part, kurtosis, positive } => say!(
            "the {part} has heavy tails";
            "Its residuals have a kurtosis of {kurtosis:.0}, against 3 for a normal law, which makes \
             the estimate noisy. Check the extreme values for errors, or take its {} with {first}.",
            compression(positive)
        ),
        Kind::SoundResiduals => say!(
            "residuals look sound";
            "Neither has extreme tails, and no learner does much worse than the mean. Residuals need not be normal."
        ),
        Kind::Overlap { lone, treated_only, weighted } => {
            let whose = pick(treated_only, "treated rows", "rows");
            let lack = format!(
                "{} of {whose} have hardly any like them in the other arm",
                whole_percent(*lone)
            );
            match (failed, weighted) {
                (false, _) => {
                    say!("the arms overlap"; "{} of {whose} have some like them in the other arm.", whole_percent(1.0 - lone))
                }
                (true, true) => say!(
                    "poor overlap";
                    "{lack}, so the estimate extrapolates. Keep the comparable rows with {first} or \
                     --trim 0.1, or use {second}, which gives the others little weight."
                ),
                (true, false) => say!(
                    "poor overlap";
                    "{lack}. They get little weight, so the estimate says little about them. Check \
                     that no feature is a consequence of the treatment."
                ),
            }
        }
        Kind::Clipping { share, clip, is_too_wide } => say!(
            "heavy clipping";
            "{} of the propensities were within {} of 0 or 1 and were clipped, which can bias the \
             estimate. {}", whole_percent(*share), number(*clip),
            match is_too_wide {
                true => format!("The arms overlap, so {first} can be a tenth of the smaller arm's share."),
                false => format!(
                    "Clipping less would only trade that for noise: keep the comparable rows with \
                     {first}, or use {second}, which needs no clipping."
                ),
            }
        ),
        Kind::Variation { left } if failed => say!(
            "the features nearly fix the treatment";
            "They leave {} of its variance, so small errors in predicting it can bias the estimate. \
             Use {first} on a feature that restates it or follows from it, but never on a cause.", whole_percent(*left)
        ),
        Kind::Variation { left } => say!(
            "the treatment varies enough";
            "The features leave {} of the treatment's variance to estimate the effect from.", whole_percent(*left)
        ),
        Kind::Influence { one_row, share, weighted, positive } => {
            let lead = format!(
                "{} {} of the variance",
                pick(one_row, "one row gives", "1% of rows give"),
                whole_percent(*share)
            );
            match (failed, weighted) {
                (false, _) => {
                    say!("no rows dominate"; "Here {lead} of the estimate, which the interval can bear.")
                }
                (true, true) => say!(
                    "{lead}";
                    "The estimate and its standard error lean on a few rows. Check the most \
                     influential for errors and extreme propensities, and compare with {first}, which \
                     gives such rows little weight."
                ),
                (true, false) => say!(
                    "{lead}";
                    "The estimate and its standard error lean on a few rows. Check the most \
                     influential for errors, and see whether the result holds for the outcome's {}, \
                     with {first}. Dropping rows for their outcomes would bias it.", compression(positive)
                ),
            }
        }
        Kind::OneSplit => say!(
            "one split, no folds to compare";
            "Only part of the rows is held out. Use {first} to see how much the split matters."
        ),
        Kind::FoldsShareClusters => say!(
            "the folds share clusters";
            "With two-way clusters the folds are not independent, so they cannot be compared. Use \
             {first} to see how much the split matters."
        ),
        Kind::FoldAgreement { .. } if failed => say!(
            "folds disagree";
            "The folds' estimates differ by more than their standard errors allow. Use {first} to \
             average over splits, and {second} if rows are dependent. If the folds are your own, the \
             effect may differ between them."
        ),
        Kind::FoldAgreement { p } => say!(
            "folds agree";
            "The folds' estimates differ no more than chance would have them (p = {p:.2}). Use {first} \
             to see how much the split matters."
        ),

        Kind::FewClusters { count, effective, smaller_arm } => {
            let fault = match smaller_arm {
                Some(few) => format!("one arm of the treatment occurs in only {few}"),
                None if effective.round() >= 0.8 * *count as f64 => {
                    format!("there are only {count}")
                }
                None => format!(
                    "the {count} are so unequal in size that they count as about {effective:.0}"
                ),
            };
            say!(
                "Few clusters: {fault}, so the interval may be too narrow.";
                "It takes more clusters to tell their own shocks from the effect. Finer clusters would only hide that."
            )
        }
        Kind::SmallGroup { label, size, clustered } => say!(
            "Small groups: {} has only {}, so its interval is likely too narrow and the test of equal \
             effects too quick to reject.", quoted(label), counted(*size, pick(clustered, "cluster", "row"));
            "Use {first}, which allows for that."
        ),
        Kind::WeakInstruments { f, empty_set: true } => say!(
            "weak instruments that disagree";
            "The first-stage F is {f:.2}, under {WEAK_F}, and the Anderson-Rubin set is empty: no one \
             effect suits all the instruments, so fit them one at a time."
        ),
        Kind::WeakInstruments { f, .. } => say!(
            "Weak instruments: the first-stage F is {f:.2}, under {WEAK_F}, so the estimate and its standard error cannot be trusted.";
            "Report the Anderson-Rubin set, or find a stronger instrument."
        ),
        Kind::InstrumentsDisagree { p_value } => say!(
            "the instruments disagree ({})", p_phrase(*p_value);
            "No one effect suits them all, by Hansen's test. Either one of them acts on the outcome \
             in another way, or they move rows whose effects differ: fit them one at a time."
        ),
        Kind::SplitMatters { widening } => say!(
            "The estimate depends on the split into folds, which widens its interval by {}.", whole_percent(*widening);
            "Use more {first} and more {second}."
        ),
        Kind::GammaShift { errors } => say!(
            "γ moved the estimate {errors:.1} standard errors from plain DML's.";
            "The interval ignores that, and a published penalty pulls toward zero whether or not the \
             effect is real: report both, or use {first}."
        ),
        Kind::Leftover { bias, se, residue } => {
            let reading = format!("{} (se {})", number_like(*bias, *se), number_like(*se, *se));
            let most = if columns.is_empty() {
                String::new()
            } else {
                format!(", most of all in {columns}")
            };
            let cause =
                format!("The learners miss the same things in the treatment and the outcome{most}");
            match residue {
                Residue::Undetected => say!(
                    "no leftover bias found";
                    "Clearing the residuals of what the learners may have missed moves the estimate by only {reading}."
                ),
                Residue::Sharpened => say!(
                    "no leftover bias found";
                    "The meter reads {reading}. The corrected estimate is used, since it is much more precise."
                ),
                Residue::Removed => say!(
                    "leftover bias removed";
                    "{cause}. That biased plain DML by {reading}, and the estimate is corrected for it."
                ),
                Residue::Coordinated => say!(
                    "γ lowered the leftover bias";
                    "{cause}. That biased plain DML by {reading}. The interval allows for what γ left of \
                     it, which {first} would remove."
                ),
                Residue::Standing => say!(
                    "the learners leave a bias of about {}", number_like(*bias, *se);
                    "{cause}, which biases plain DML by {reading}. Use {first} to remove it."
                ),
                Residue::Missed { size, widened } => say!(
                    "some bias is beyond correction";
                    "{cause}, and there are signs of about {} that cannot be removed. The interval {} \
                     that. More rows would help, and so would the right features, made with {first}.",
                    number_like(*size, *size), pick(widened, "is widened for", "does not allow for")
                ),
            }
        }
        Kind::FinishedEarly { repeats, planned } => say!(
            "The fit was finished early on request, from what had been learned{}.",
            if repeats < planned { format!(" in {repeats} of {planned} repeats") } else { String::new() };
            "Its spec runs to the end, and gives other figures. The interval does not allow for \
             choosing the moment by the estimate."
        ),
        Kind::Worded { statement, advice, .. } => say!("{statement}"; "{advice}"),
        Kind::OverTime(fact) => panel::worded(fact, finding, [&first, &second]),
    }
}

pub(super) fn whole_percent(share: f64) -> String {
    let decimals = usize::from(share > 0.0 && share < 0.0095);
    format!("{:.decimals$}%", 100.0 * share)
}

/// The findings of one severity, in full.
pub fn texts<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    severity: Severity,
) -> Vec<String> {
    let wanted = findings.into_iter().filter(|finding| finding.severity == severity);
    wanted.map(|finding| worded(finding).in_full()).collect()
}
