//! Times the library on the fit that a spec describes: `cargo bench --bench library -- SPEC.toml`.

use std::time::Instant;

use cdml::{DataSpec, Estimator, Method, Table};

#[derive(serde::Deserialize)]
struct Spec {
    data: DataSpec,
    method: Method,
}

fn main() {
    let path = std::env::args().skip(1).find(|argument| argument != "--bench");
    let path = path.unwrap_or("sample_data/401k.toml".into());
    let Spec { data, method } = toml::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
    let file = std::path::Path::new(&path).with_file_name("").join(&data.file);
    let mut estimator = Estimator::new("", "");
    (estimator.data, estimator.method) = (data, method);
    let began = Instant::now();
    let theta = estimator.fit(Table::File(&file)).unwrap().estimate.theta;
    println!("{}", serde_json::json!({ "seconds": began.elapsed().as_secs_f64(), "theta": theta }));
}
