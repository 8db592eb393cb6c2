use std::process::Command;

use voltrain::faer::Mat;
use voltrain::{Method, Model, Record, ReportOptions, Volterra};

use crate::systems::{Data, noise};

const MARKUP: &str = "</title></text><img src=x>&\"";

/// Each output is one input plus the square of another, three samples back.
fn signals(rows: usize, inputs: usize, outputs: usize, seed: u64) -> (Mat<f64>, Mat<f64>) {
    let columns: Vec<_> = (0..=inputs as u64).map(|k| noise(rows, 0.5, 10 * seed + k)).collect();
    let output = |n: usize, l: usize| {
        2.0 * columns[l % inputs][n] + columns[(l + 1) % inputs][n.saturating_sub(3)].powi(2) + 0.1 * columns[inputs][n]
    };
    (Mat::from_fn(rows, inputs, |n, i| columns[i][n]), Mat::from_fn(rows, outputs, output))
}

fn record((u, y): &(Mat<f64>, Mat<f64>)) -> Record<'_> {
    Record::new(u.as_ref(), y.as_ref()).unwrap()
}

fn quadratic(method: Method) -> Volterra {
    Volterra::new().method(method).order(2).memory(5).rank(3).sweeps(3)
}

fn html(model: &Model, records: &[Record<'_>]) -> String {
    let html = model.report(records, &ReportOptions::default()).unwrap().html;
    assert!(!html.contains("NaN") && !html.contains("inf"), "a number is not finite");
    html
}

fn page_with_markup_in_its_names() -> String {
    let names = || vec![format!("{MARKUP}1"), format!("{MARKUP}2")];
    let settings = quadratic(Method::Map).input_names(names()).output_names(vec![MARKUP.into()]);
    let model = settings.fit(&[record(&signals(400, 2, 1, 1))]).unwrap();
    let options = ReportOptions { sources: names(), ..ReportOptions::default() };
    model.report(&[record(&signals(3000, 2, 1, 2))], &options).unwrap().html
}

#[test]
fn the_page_has_every_part_and_names_stay_text() {
    let html = page_with_markup_in_its_names();
    let parts = "Measured output|The same, simulated|Spectra|prediction horizon|Gain from|Phase from|Close-up|autocorrelation|Residual against|Calibration|First kernel|Second kernel";
    for part in parts.split('|').chain(["Steady state", "each order", "method map", "&lt;img src=x&gt;&amp;"]) {
        assert!(html.contains(part), "{part}");
    }
    for foreign in ["<img", "<script", "<link", "url(", "http"] {
        assert!(!html.contains(foreign), "{foreign}");
    }
}

#[test]
fn the_page_shows_the_validation_the_warnings_and_whether_it_is_training_data() {
    let (mut training, fresh) = (Data::echo(500, 8, 0.0, 1), Data::echo(500, 8, 0.0, 2));
    training.y[50] = f64::NAN;
    let model = training.fit(4);
    let report = model.report(&[fresh.record()], &ReportOptions { skip: Some(20), ..Default::default() }).unwrap();
    assert_eq!(report.validation, model.validate(&[fresh.record()], Some(20)).unwrap());
    assert!(report.html.contains("at lag 8") && report.html.contains(&model.summary().warnings[0].to_string()));
    let banner = "This is the training data";
    assert!(!report.html.contains(banner) && html(&model, &[training.record()]).contains(banner));
}

#[test]
fn the_heat_map_puts_a_square_term_at_its_lag() {
    let data = signals(1000, 1, 1, 1);
    let html = html(&quadratic(Method::Mvals).fit(&[record(&data)]).unwrap(), &[record(&data)]);
    // Of five lags, lag 3 is column 3 and row 1 from the top; this is the deepest red.
    assert!(html.contains(r##"<path stroke="#b82a1e" d="M3 1h1"/>"##));
    assert!(html.contains("there are no bands") && !html.contains("Calibration"));
}

#[test]
fn degenerate_records_give_a_page() {
    let model = quadratic(Method::Map).fit(&[record(&signals(300, 2, 2, 1))]).unwrap();
    let mut unmeasured = signals(2500, 2, 2, 2);
    unmeasured.1.col_mut(1).fill(f64::NAN);
    assert!(html(&model, &[record(&unmeasured), record(&signals(1, 2, 2, 3))]).contains("missing in every row"));
    for rows in [model.warm_up() + 1, 50] {
        let constant = (Mat::zeros(rows, 2), Mat::full(rows, 2, 1e9));
        assert!(!html(&model, &[record(&constant)]).contains("Residual against"));
    }
}

#[test]
fn a_long_record_of_six_outputs_gives_a_small_page() {
    let model = quadratic(Method::Map).fit(&[record(&signals(1000, 5, 6, 1))]).unwrap();
    let bytes = html(&model, &[record(&signals(100_000, 5, 6, 2))]).len();
    assert!(bytes < 800_000, "{bytes}");
}

#[test]
fn axes_are_in_seconds_and_hertz_and_a_prediction_is_never_called_a_simulation() {
    let data = signals(1000, 1, 1, 1);
    let model = quadratic(Method::Map).sample_rate(100.0).fit(&[record(&data)]).unwrap();
    let page = model.report(&[record(&data)], &ReportOptions { horizon: Some(3), ..Default::default() }).unwrap().html;
    for label in ["time (s)", "lag (ms)", "frequency (Hz)", "horizon (s)", "Prediction RMSE", "Measured and predicted"]
    {
        assert!(page.contains(label), "{label}");
    }
    assert!(!page.contains("Free simulation") && !page.contains("minus simulated") && !page.contains("repeats every"));
}

#[test]
fn periodic_data_has_its_noise_and_its_distortion_told_apart() {
    let (period, _) = signals(2000, 1, 1, 1);
    let u = Mat::from_fn(8500, 1, |n, _| period[(n % 2000, 0)]);
    let white = noise(8500, 0.0, 99);
    let spread = (white.iter().map(|value| value * value).sum::<f64>() / 8500.0).sqrt();
    let square = |n: usize| u[((n + 1997) % 2000, 0)].powi(2);
    let y = Mat::from_fn(8500, 1, |n, _| 2.0 * u[(n, 0)] + 0.3 * square(n) + 0.05 * white[n] / spread);
    let mean = (0..2000).map(square).sum::<f64>() / 2000.0;
    let distortion = 0.3 * ((0..2000).map(|n| (square(n) - mean).powi(2)).sum::<f64>() / 2000.0).sqrt();
    let data = (u, y);
    let page = html(&quadratic(Method::Map).fit(&[record(&data)]).unwrap(), &[record(&data)]);
    let stated =
        |before: &str| -> f64 { page.split(before).nth(1).unwrap().split(". ").next().unwrap().parse().unwrap() };
    assert!(page.contains("repeats every 2000 samples. Over 4 periods"));
    assert!(
        (stated("noise, of RMS ") / 0.05 - 1.0).abs() < 0.05
            && (stated("distortion, of RMS ") / distortion - 1.0).abs() < 0.1
    );
}

#[test]
fn plots_that_would_tell_nothing_are_left_out() {
    // Near the ends of its range this polynomial of order 7 is the small sum of large parts.
    let u = Mat::from_fn(1000, 1, |n, _| (n as f64).cos());
    let mut data = (u, Mat::from_fn(1000, 1, |n, _| (7.0 * n as f64).cos()));
    let model = Volterra::new().method(Method::Mvals).order(7).memory(1).rank(4).fit(&[record(&data)]).unwrap();
    let page = html(&model, &[record(&data)]);
    assert!(page.contains("Steady state against") && !page.contains("each order"));
    for (every, shown) in [(10, true), (2, false)] {
        (0..1000).step_by(every).for_each(|n| data.1[(n, 0)] = f64::NAN);
        assert_eq!(html(&model, &[record(&data)]).contains("Spectra"), shown);
    }
}

/// Lays the page out, then counts what is drawn and what is amiss.
const PROBE: &str = "<script>
const count = (selector, holds) => [...document.querySelectorAll(selector)].filter(holds).length;
const drawn = figure => figure.offsetHeight > 100 && figure.querySelector('.marks').getBBox().width > 100;
const page = document.documentElement;
page.dataset.probe = `${count('figure', drawn)} drawn, ${count('figure', figure => !drawn(figure))} blank, `
  + `${document.images.length} images, ${page.scrollWidth - page.clientWidth} overflow`;
</script>";

#[test]
#[ignore = "needs Chromium, on the PATH or named by CHROMIUM"]
fn the_page_renders_in_a_browser() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    std::fs::write(&page, page_with_markup_in_its_names() + PROBE).unwrap();
    let mut browser = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--window-size=1100,800"]);
    // Chromium refuses to start as root with its sandbox on.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&page.metadata().unwrap()) == 0 {
        browser.arg("--no-sandbox");
    }
    browser.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    let output = browser.arg("--dump-dom").arg(&page).output().expect("install Chromium, or set CHROMIUM");
    let dom = String::from_utf8_lossy(&output.stdout);
    let probe = dom.split("data-probe=\"").nth(1).and_then(|rest| rest.split('"').next());
    assert_eq!(probe, Some("22 drawn, 0 blank, 0 images, 0 overflow"), "{}", String::from_utf8_lossy(&output.stderr));
}
