//! The Rust side of `python.py`. Given a record, it answers each call named on standard input with the seconds that
//! the library takes for it.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use voltrain::faer::{Mat, MatRef};
use voltrain::{Method, Record, ReportOptions, Volterra};
use voltrain_io::{ReadOptions, Rows, read_path};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("run this through benches/python.py")?;
    let read = || {
        let table = read_path(&path, &ReadOptions::default())?;
        let (u, y) = (table.select(&["u"])?, table.select(&["y"])?);
        table.take([&u, &y], Rows::ALL)
    };
    let [u, y] = read()?;
    let records = [Record::from_slices(&u.values, &y.values)?];
    let (u, y) = (records[0].inputs(), records[0].outputs());
    let fixed = Volterra::new().method(Method::Map).order(3).memory(20).rank(3);
    let mut model = fixed.fit(&records)?;
    for call in std::io::stdin().lines() {
        let (call, start) = (call?, Instant::now());
        match call.as_str() {
            "fit, map" => model = fixed.fit(&records)?,
            "fit, auto" => model = Volterra::new().fit(&records)?,
            "predict" => consume(model.simulate_mean(u)?),
            "predict with sd" => consume(model.simulate(u)?),
            "validate" => consume(model.validate(&records, None)?),
            "report" => consume(model.report(&records, &ReportOptions::default())?),
            "partial_fit" => consume(model.clone().update(&records, 1.0)?),
            "predict 10 ahead" => consume(model.predict(records[0], 10)?),
            "linearize" => consume(model.linearize(None, None)?),
            "resample" => consume(voltrain::resample(u, voltrain::Sampling::Rate(1.0), 0.3)?),
            "draw" => consume(model.draw(0)?),
            "kernel 2 with sd" => consume(model.kernels().table(2)?),
            "stream, block" => model.stream()?.process(u, Mat::zeros(y.nrows(), 1).as_mut())?,
            "stream, steps" => steps(model.stream()?, u)?,
            "pickle" => consume(voltrain::Model::from_bytes(&model.to_bytes()?)?),
            "export C" => consume(model.to_c("voltrain")?),
            "read CSV" => consume(read()?),
            other => return Err(format!("unknown call {other:?}").into()),
        }
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}

fn consume<T>(result: T) {
    drop(black_box(result));
}

fn steps(mut stream: voltrain::Stream, u: MatRef<'_, f64>) -> voltrain::Result<()> {
    u.col(0).iter().try_for_each(|&sample| stream.step(&[sample]).map(consume))
}
