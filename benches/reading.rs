//! Times the way from a file to a design that is ready to fit, beside polars's bare read.
//!
//! `cargo bench --bench reading [-- ROWS COLUMNS]` prints a line of JSON for each format, with the
//! medians of interleaved rounds. Each round is a process, with its own peak memory.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use polars::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

const ROUNDS: usize = 5;

fn write(path: &Path, rows: usize, columns: usize) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let names = ["y".into(), "d".into()].into_iter().chain((2..columns).map(|at| format!("x{at}")));
    let column = |name: String| {
        let draw = |_| random.sample::<f64, _>(StandardNormal);
        let values = (0..rows)
            .map(draw)
            .map(|value| if name == "d" { f64::from(value > 0.0) } else { value });
        Column::new(name.as_str().into(), values.collect::<Vec<f64>>())
    };
    let mut frame = DataFrame::new(rows, names.map(column).collect()).unwrap();
    let file = File::create(path).unwrap();
    if is_csv(path) {
        CsvWriter::new(file).with_float_precision(Some(6)).finish(&mut frame).unwrap();
    } else {
        ParquetWriter::new(file).finish(&mut frame).unwrap();
    }
}

fn is_csv(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "csv")
}

/// Prints the seconds and the peak megabytes of one side.
fn read(side: &str, path: &Path) {
    let (began, file) = (Instant::now(), File::open(path).unwrap());
    let cells = match side {
        "cdml" => cdml::encoded_cells(path).unwrap(),
        _ if is_csv(path) => CsvReader::new(file).finish().unwrap().height(),
        _ => ParquetReader::new(file).finish().unwrap().height(),
    };
    let seconds = began.elapsed().as_secs_f64();
    assert!(cells > 0);
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!("{seconds} {}", peak.map_or(f64::NAN, |kb| kb.parse::<f64>().unwrap() * 1024.0 / 1e6));
}

fn measure(side: &str, path: &Path) -> Vec<f64> {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["read", side])
        .arg(path)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .map(|figure| figure.parse().unwrap())
        .collect()
}

fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let (rows, columns) = match &arguments[..] {
        [read_only, side, path] if read_only == "read" => return read(side, Path::new(path)),
        [rows, columns] => (rows.parse().unwrap(), columns.parse().unwrap()),
        _ => (1_000_000, 50),
    };
    for format in ["csv", "parquet"] {
        let folder = tempfile::tempdir().unwrap();
        let [whole, tenth] =
            ["whole", "tenth"].map(|name| folder.path().join(name).with_extension(format));
        write(&whole, rows, columns);
        write(&tenth, rows / 10, columns);
        let rounds = [(); ROUNDS].map(|()| {
            [measure("polars", &whole), measure("cdml", &whole), measure("cdml", &tenth)]
        });
        let [polars, ours, small] = [0, 1, 2].map(|side| {
            [0, 1].map(|figure| {
                let mut figures = rounds.each_ref().map(|round| round[side][figure]);
                figures.sort_by(f64::total_cmp);
                figures[ROUNDS / 2]
            })
        });
        let line = serde_json::json!({
            "format": format, "rows": rows, "columns": columns,
            "seconds": ours[0], "megabytes": ours[1],
            "polars_seconds": polars[0], "polars_megabytes": polars[1],
            "time_over_polars": ours[0] / polars[0],
            "time_over_a_tenth": ours[0] / small[0], "memory_over_a_tenth": ours[1] / small[1],
        });
        println!("{line}");
    }
}
