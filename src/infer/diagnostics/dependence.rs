//! Warnings that an interval rests on too few independent units.

use crate::design::is_binary;
use crate::infer::question::Solved;
use crate::infer::sample::Sample;

const FEW_CLUSTERS: f64 = 30.0;
const FEW_TREATED_CLUSTERS: usize = 10;
const FEW_IN_A_GROUP: usize = 20;

pub fn warnings(solved: &Solved) -> Vec<String> {
    [few_clusters(solved.sample), small_groups(solved.sample)].into_iter().flatten().collect()
}

fn few_clusters(sample: Sample) -> Option<String> {
    let clusters = sample.design.clusters.as_ref()?;
    let mut sizes = vec![0.0; clusters.count];
    sample.all().for_each(|i| sizes[sample.of(&clusters.ids, i) as usize] += sample.weight(i));
    let count = sizes.iter().filter(|&&size| size > 0.0).count();
    let effective = sizes.iter().sum::<f64>().powi(2) / sizes.iter().map(|s| s * s).sum::<f64>();
    let in_arm = |value: f64| {
        let in_arm = |&i: &usize| sample.of(&sample.design.treatment, i) == value;
        units(sample, sample.all().filter(in_arm))
    };
    let smaller_arm = is_binary(&sample.design.treatment).then(|| in_arm(0.0).min(in_arm(1.0)));
    let fault = if (count as f64) < FEW_CLUSTERS {
        format!("there are only {count}")
    } else if effective.round() < FEW_CLUSTERS {
        format!("the {count} are so unequal in size that they count as about {effective:.0}")
    } else {
        let few = smaller_arm.filter(|&count| count < FEW_TREATED_CLUSTERS)?;
        format!("one arm of the treatment occurs in only {few}")
    };
    Some(format!(
        "Few clusters: {fault}, so the standard error is likely too small. Cluster on a finer \
         column if its units are independent, or read the interval as too narrow."
    ))
}

fn small_groups(sample: Sample) -> Option<String> {
    let groups = sample.design.groups.as_ref()?;
    let members = sample.partition(|i| sample.of(&groups.ids, i));
    let sizes = members.into_iter().map(|positions| units(sample, positions.into_iter()));
    let (size, label) = sizes.zip(&groups.labels).min()?;
    let unit = if sample.design.clusters.is_some() { "clusters" } else { "rows" };
    (size < FEW_IN_A_GROUP).then(|| {
        format!(
            "Small groups: {label:?} has only {size} {unit}, so its interval is likely too narrow \
             and the test of equal effects too quick to reject. Merge the small groups."
        )
    })
}

/// The clusters that some positions fall in, or without clusters the positions themselves.
fn units(sample: Sample, positions: impl Iterator<Item = usize>) -> usize {
    let Some(clusters) = &sample.design.clusters else { return positions.count() };
    let mut seen = vec![false; clusters.count];
    positions
        .filter(|&i| !std::mem::replace(&mut seen[sample.of(&clusters.ids, i) as usize], true))
        .count()
}
