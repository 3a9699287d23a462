//! Findings about treatments that begin over time, in words.

use super::{Words, say, whole_percent};
use crate::finding::{Finding, PanelFact};
use crate::report::numbers::p_phrase;
use crate::words::{counted, listed, quoted};

/// `first` and `second` are the finding's remedies, as flags.
pub fn worded(fact: &PanelFact, finding: &Finding, [first, second]: [&str; 2]) -> Words {
    let (columns, failed) = (listed(&finding.columns), finding.is_fault());
    match fact {
        PanelFact::Staggered { cohorts } => say!(
            "The treatment begins in {cohorts} different periods, so fixed effects compare the newly \
             treated with the already treated, and can even get the sign wrong.";
            "{first} compares them with the untreated alone."
        ),
        PanelFact::CrossSections => say!(
            "The rows are taken as repeated cross-sections, each independent of the others.";
            "If units recur, add {first}; if whole groups are treated, add {second}."
        ),
        PanelFact::TreatedFromStart { units, first: row } => say!(
            "Left out {} treated from the start, with no period before the treatment (first in row \
             {row}).",
            counted(*units, if finding.columns.is_empty() { "row" } else { "unit" })
        ),
        PanelFact::NoneNever { cohort, rows } => {
            let lead = format!(
                "Every unit is treated in the end, so those that start in {} stand in for the never \
                 treated, and the last periods are left out ({}).",
                quoted(cohort),
                counted(*rows, "row")
            );
            if failed {
                say!("{lead}"; "{first} uses the other late starters too.")
            } else {
                say!("{lead}")
            }
        }
        PanelFact::Unbalanced { gaps, pools: false } => say!(
            "The panel lacks {}. A unit with gaps counts in each change whose two periods it has.",
            counted(*gaps, "row")
        ),
        PanelFact::Unbalanced { gaps, pools: true } => say!(
            "The panel lacks {}, so periods are compared by their means, as in R.", counted(*gaps, "row");
            "{first} compares each unit with itself, which is more precise."
        ),
        PanelFact::FeaturesVary => say!(
            "These features change over time, and are read at the start of each change, never after \
             the treatment begins: {columns}."
        ),
        PanelFact::FeaturesDrift => say!(
            "These features move apart between the treated and the comparison units, by more than \
             chance: {columns}. They are read from before the treatment, so what that does to the \
             outcome counts as part of the effect.";
            "That is right if the treatment moves them. If something else does, the estimate is \
             biased, and {first} {second} adjusts for their current values."
        ),
        PanelFact::GroupsTreated => say!(
            "The groups and periods of {columns} set the treatment, so both are absorbed: this is a \
             difference in differences, which needs their effects to add up."; "{first} turns this off."
        ),
        PanelFact::SharedShocks { growth } => say!(
            "The levels of {columns} are treated whole, and their rows share shocks. Allowing for \
             that would make the standard error about {growth:.1} times as large.";
            "Use {first} to do so."
        ),
        PanelFact::NeverCode { code } => say!(
            "In {columns}, {code} is read as never treated.";
            "If those units were treated from the start, add {first}."
        ),
        PanelFact::LooksAhead => say!(
            "These features draw on later periods, which the treatment may have changed: {columns}.";
            "Derive them from the periods before any treatment, as with mean(if(year < 2005, x, NA))."
        ),
        PanelFact::FewComparisons => say!(
            "The comparison units are too few for learners, so their trends are taken as linear in \
             the features."
        ),
        PanelFact::SmallCohorts { cohorts } => say!(
            "Too few units to learn a propensity from, so it is a constant for the cohorts of {}.",
            listed(cohorts)
        ),
        PanelFact::LoneCohorts { cohorts, borrows: true } => say!(
            "A single unit or cluster makes up each cohort of {}, so its noise is taken to be like \
             that of the comparison units.",
            listed(cohorts)
        ),
        PanelFact::LoneCohorts { cohorts, .. } => say!(
            "A single unit or cluster makes up each cohort of {}, and the errors leave out its own noise.",
            listed(cohorts); "Use {first}, which allows for it."
        ),
        PanelFact::EmptyCells { cells, cohort, period } => say!(
            "No estimate for {}, such as cohort {} in period {}, which lack treated or comparison \
             units. The averages are over the others.",
            counted(*cells, "cell"),
            quoted(cohort),
            quoted(period)
        ),
        PanelFact::Counterparts { lone } if failed => say!(
            "poor overlap";
            "{} of the treated units have hardly any comparison units like them, so the estimate \
             extrapolates. Keep the comparable units with {first}.", whole_percent(*lone)
        ),
        PanelFact::Counterparts { lone } => say!(
            "the arms overlap";
            "{} of the treated units have comparison units like them.", whole_percent(1.0 - lone)
        ),
        PanelFact::PreTrends { p: None } => say!(
            "no trends before the treatment to test";
            "It takes two untreated periods to see whether the trends were parallel."
        ),
        PanelFact::PreTrends { p: Some(p) } if failed => say!(
            "the trends part before the treatment";
            "The effects before the treatment are not all zero ({}), so the comparison units may be \
             no guide after it. Name what drives the trends in {first}, or use {second} if units \
             respond early.", p_phrase(*p)
        ),
        PanelFact::PreTrends { p: Some(p) } => say!(
            "no sign that the trends part before the treatment";
            "The effects before the treatment are within chance of zero ({}). That does not show \
             that the trends would have stayed parallel.", p_phrase(*p)
        ),
    }
}
