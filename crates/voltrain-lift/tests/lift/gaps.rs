//! Missing inputs, and rows that the time stamps show to be lost.

use faer::MatRef;
use voltrain_lift::{Gap, Record};

fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

fn gaps(times: &[f64]) -> Vec<Gap> {
    let signal = vec![0.0; times.len()];
    Record::from_slices(&signal, &signal).unwrap().with_times(times).unwrap().gaps()
}

#[test]
fn lost_rows_are_counted_and_a_reset_is_a_gap_of_unknown_length() {
    let kept = (0..300).filter(|row| *row != 100 && !(200..207).contains(row)).chain(0..50);
    let times: Vec<_> = kept.map(|row| 1.7e9 + 0.01 * f64::from(row)).collect();
    let expected = [(100, Some(1)), (199, Some(7)), (292, None)];
    assert_eq!(gaps(&times), expected.map(|(row, lost)| Gap { row, lost }));
}

#[test]
fn rounded_jittered_coarse_or_absent_stamps_show_no_gap() {
    let stamps: [fn(f64) -> f64; 5] = [
        |row| (1.25 * row).round(),
        |row| row + if row % 17.0 == 5.0 { 0.7 } else { 0.0 },
        |row| (row / 10.0).floor(),
        |row| if row % 9.0 == 4.0 { f64::NAN } else { row },
        |row| -row,
    ];
    for stamp in stamps {
        assert_eq!(gaps(&(0..500).map(f64::from).map(stamp).collect::<Vec<_>>()), []);
    }
}

#[test]
fn unbroken_stretches_end_at_gaps_of_both_kinds() {
    let mut inputs: Vec<_> = (0..12).map(f64::from).collect();
    let times: Vec<_> = inputs.iter().map(|&row| if row < 8.0 { row } else { row + 3.0 }).collect();
    inputs[3] = f64::NAN;
    assert!(Record::new(column(&inputs), column(&times)).is_err());
    let record = Record::with_gaps(column(&inputs), column(&times)).unwrap().with_times(&times).unwrap();
    let stretches: Vec<_> = record.unbroken().map(|part| (part.inputs()[(0, 0)], part.samples())).collect();
    assert_eq!(stretches, [(0.0, 3), (4.0, 4), (8.0, 4)]);
    assert!(record.with_times(&times[1..]).is_err());
}
