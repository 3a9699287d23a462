//! Warnings that an interval rests on too few independent units.

use crate::design::is_binary;
use crate::finding::{Finding, Kind};
use crate::infer::question::Solved;
use crate::infer::sample::Sample;

const FEW_CLUSTERS: f64 = 30.0;
const FEW_TREATED_CLUSTERS: usize = 10;
const FEW_IN_A_GROUP: usize = 20;

pub fn warnings(solved: &Solved) -> Vec<Finding> {
    [few_clusters(solved.sample), small_groups(solved.sample)].into_iter().flatten().collect()
}

fn few_clusters(sample: Sample) -> Option<Finding> {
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
    let is_few = effective.round() < FEW_CLUSTERS;
    let smaller_arm = smaller_arm.filter(|&count| count < FEW_TREATED_CLUSTERS && !is_few);
    (is_few || smaller_arm.is_some())
        .then(|| Kind::FewClusters { count, effective, smaller_arm }.warning())
}

fn small_groups(sample: Sample) -> Option<Finding> {
    let groups = sample.design.groups.as_ref()?;
    let members = sample.partition(|i| sample.of(&groups.ids, i));
    let sizes = members.into_iter().map(|positions| units(sample, positions.into_iter()));
    let (size, label) = sizes.zip(&groups.labels).min()?;
    let kind = Kind::SmallGroup {
        label: label.clone(),
        size,
        clustered: sample.design.clusters.is_some(),
    };
    (size < FEW_IN_A_GROUP).then(|| kind.warning().remedy("derive", ""))
}

/// The clusters that some positions fall in, or without clusters the positions themselves.
fn units(sample: Sample, positions: impl Iterator<Item = usize>) -> usize {
    let Some(clusters) = &sample.design.clusters else { return positions.count() };
    let mut seen = vec![false; clusters.count];
    positions
        .filter(|&i| !std::mem::replace(&mut seen[sample.of(&clusters.ids, i) as usize], true))
        .count()
}
