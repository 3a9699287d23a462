//! χ² tests that a vector of estimates is zero.

use faer::Mat;
use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use crate::numeric::Gram;

pub struct Wald {
    pub statistic: f64,
    pub freedom: usize,
}

impl Wald {
    /// xᵀV⁻¹x, over the entries of x that the others do not determine.
    pub fn new(values: &[f64], covariance: &Mat<f64>) -> Self {
        let gram = Gram::new(covariance.as_ref());
        let statistic = gram.solve(values).iter().zip(values).map(|(p, q)| p * q).sum();
        Self { statistic, freedom: gram.rank() }
    }

    /// One when there is nothing to test.
    pub fn p_value(&self) -> f64 {
        ChiSquared::new(self.freedom as f64).map_or(1.0, |law| law.sf(self.statistic))
    }

    /// By the F law, if the covariance has limited degrees of freedom.
    pub fn p_value_with(&self, of_covariance: Option<f64>) -> f64 {
        let own = self.freedom as f64;
        let law = of_covariance.and_then(|freedom| FisherSnedecor::new(own, freedom).ok());
        law.map_or_else(|| self.p_value(), |law| law.sf(self.statistic / own))
    }
}
