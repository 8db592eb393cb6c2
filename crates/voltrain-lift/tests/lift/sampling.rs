//! Sample rates and resampling, against sines and lines.

use std::f64::consts::TAU;

use faer::Mat;
use voltrain_lift::{Error, Sampling, resample, sample_rate};

fn sine(hertz: f64, times: &[f64]) -> Mat<f64> {
    Mat::from_fn(times.len(), 1, |n, _| (TAU * hertz * times[n] + 1.0).sin())
}

fn even(rows: usize, rate: f64) -> Vec<f64> {
    (0..rows).map(|n| n as f64 / rate).collect()
}

/// The largest error of a sine that is resampled, away from the ends, were its gain to be `gain`.
fn error(hertz: f64, times: &[f64], rate: f64, gain: f64) -> f64 {
    let found = resample(sine(hertz, times).as_ref(), Sampling::Times(times), rate).unwrap();
    assert_eq!(found.nrows(), (times[times.len() - 1] * rate + 1e-6) as usize + 1);
    (&found - sine(hertz, &even(found.nrows(), rate)) * gain).get(100..found.nrows() - 100, ..).norm_max()
}

#[test]
fn what_the_new_rate_can_hold_is_kept_in_time_and_the_rest_is_removed() {
    let times = even(20_000, 1000.0);
    for (rate, kept, removed) in [(100.0, 40.0, 50.5), (441.0, 170.0, 223.0), (37.3, 3.0, 410.0)] {
        assert!(error(kept, &times, rate, 1.0) < 1e-4 && error(removed, &times, rate, 0.0) < 5e-5, "{rate}");
    }
    assert!(error(430.0, &times, 2205.0, 1.0) < 1e-4 && error(499.0, &times, 1000.0, 1.0) < 1e-8);
}

#[test]
fn uneven_stamps_are_put_on_an_even_grid() {
    let times: Vec<_> = (0..5000).map(|n| (f64::from(n) + 0.4 * f64::from(n * n).sin()) / 100.0).collect();
    assert!(error(2.0, &times, 100.0, 1.0) < 2e-3 && error(2.0, &times, 10.0, 1.0) < 1e-3);
}

#[test]
fn a_line_is_kept_to_its_ends_across_short_gaps_and_nothing_is_made_up_in_long_ones() {
    let lost = |n: usize| n % 50 == 7 || (400..500).contains(&n);
    let line = Mat::from_fn(1000, 2, |n, channel| if channel == 1 && lost(n) { f64::NAN } else { 1e3 + n as f64 });
    let found = resample(line.as_ref(), Sampling::Rate(4.0), 1.0).unwrap();
    for (n, channel) in (0..250).flat_map(|n| [(n, 0), (n, 1)]) {
        let error = found[(n, channel)] - 1e3 - 4.0 * n as f64;
        assert!(
            if channel == 1 && (100..125).contains(&n) { error.is_nan() } else { error.abs() < 1e-3 },
            "{n} {error}"
        );
    }
}

#[test]
fn a_stretch_far_shorter_than_a_new_step_costs_no_more_than_its_length() {
    let level = Mat::full(4, 1, 2.0);
    let is_level = |value: f64| (value - 2.0).abs() < 1e-12;
    assert!(is_level(resample(level.as_ref(), Sampling::Rate(1.0), 1e-15).unwrap()[(0, 0)]));
    let bursts = resample(level.as_ref(), Sampling::Times(&[0.0, 1e-13, 2e-13, 5.0]), 1.0).unwrap();
    assert!(is_level(bursts[(0, 0)]) && bursts[(2, 0)].is_nan() && is_level(bursts[(5, 0)]));
}

#[test]
fn bad_times_and_rates_are_refused() {
    let values = Mat::zeros(3, 1);
    let resampled = |sampling, rate| resample(values.as_ref(), sampling, rate);
    assert_eq!(resampled(Sampling::Times(&[0.0, 2.0, 1.0]), 1.0), Err(Error::TimeGoesBack { row: 2 }));
    assert_eq!(resampled(Sampling::Times(&[0.0, 0.0, f64::NAN]), 1.0).unwrap().nrows(), 1);
    assert!(resampled(Sampling::Times(&[0.0]), 1.0).is_err() && resampled(Sampling::Rate(0.0), 1.0).is_err());
    assert!([0.0, f64::NAN, 1e300].iter().all(|&rate| resampled(Sampling::Rate(1.0), rate).is_err()));
}

#[test]
fn a_rate_is_found_through_gaps_and_rounded_stamps() {
    let mut times: Vec<_> = even(1000, 100.0).iter().map(|time| time + 1.7e9).collect();
    times.drain(300..340);
    times[5] = f64::NAN;
    assert!(
        (sample_rate(&times).unwrap() / 100.0 - 1.0).abs() < 1e-6 && sample_rate(&even(4000, 100.0)) == Some(100.0)
    );
    for rate in [300.0, 700.0, 4800.0] {
        let rounded: Vec<_> = even(5000, rate).iter().map(|time| (time * 1e3).round() / 1e3).collect();
        assert!((sample_rate(&rounded).unwrap() / rate - 1.0).abs() < 2e-3, "{rate}");
    }
    assert!([&[][..], &[1.0], &[2.0, 2.0], &[3.0, 2.0, 1.0]].iter().all(|times| sample_rate(times).is_none()));
}
