//! Seeded property tests.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use voltrain_io::{Cells, ReadOptions, read_bytes, write_csv};

use crate::binary::{FIXTURES, fixture};
use crate::{read, take};

fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn written_numbers_read_back_to_the_same_bits(
        values in vec(any::<f64>().prop_filter("finite", |value| value.is_finite()), 4..80),
    ) {
        let (u, y) = values[values.len() % 2..].split_at(values.len() / 2);
        let mut csv = Vec::new();
        write_csv(&mut csv, &["u", "y"], &[Cells::Numbers(u), Cells::Numbers(y)]).unwrap();
        prop_assert_eq!(bits(&take(&read(csv), "u,y").unwrap()), bits(&[u, y].concat()));
    }

    #[test]
    fn every_dialect_gives_the_same_numbers(
        rows in vec([-99_999..99_999, -99_999..99_999, -99_999..99_999], 2..30),
        (delimiter, mark) in select(vec![(",", "."), (", ", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), ("  ", "."), (" ", ",")]),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        above in select(vec!["", "a|b|c\n", "Run 12 of the rig\n\na|b|c\n", "Rate|50\na|b|c\nV|mA|s\n"]),
        quote in select(vec!["", "\""]),
        trailing in select(vec!["", "|"]),
    ) {
        let cell = |n: i32| format!("{quote}{:.2}{quote}", f64::from(n) / 100.0).replace('.', mark);
        let body: String = rows.iter().map(|row| format!("{}{trailing}\n", row.map(cell).join("|"))).collect();
        let file = format!("{above}{body}").replace('|', delimiter).replace('\n', line_end);
        let expected: Vec<f64> = (0..3).flat_map(|c| rows.iter().map(move |row| f64::from(row[c]) / 100.0)).collect();
        prop_assert_eq!(take(&read(&file), if above.is_empty() { "1,2,3" } else { "a,b,c" }).unwrap(), expected);
    }

    #[test]
    fn a_damaged_file_is_refused_or_stays_within_the_limit(
        file in select(FIXTURES.to_vec()),
        changes in vec((any::<Index>(), any::<u8>()), 1..4),
    ) {
        let mut bytes = fixture(file);
        for (index, byte) in changes {
            *index.get_mut(&mut bytes) = byte;
        }
        if let Ok(table) = read_bytes(&bytes, &ReadOptions { max_values: 1000, ..Default::default() }) {
            prop_assert!(table.columns().iter().map(|column| column.values().len()).sum::<usize>() <= 1000);
        }
    }
}
