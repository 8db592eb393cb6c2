//! The model file: what is saved opens, and what is damaged is refused.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use voltrain::faer::Mat;
use voltrain::{Error, FileError, Method, Model, Volterra};

use crate::systems::*;

fn small_model() -> Model {
    let u = noise(60, 1);
    fit(
        &Volterra::new().method(Method::Bamvals).order(2).memory(2).rank(2).precision(1.0).noise_variance(0.1),
        &u,
        &wiener(&u),
    )
    .unwrap()
}

fn refusal(bytes: &[u8]) -> FileError {
    match Model::from_bytes(bytes) {
        Err(Error::File(error)) => error,
        other => panic!("{other:?}"),
    }
}

/// Each fixture is a model as a release saved it, with what that release simulated. They are never regenerated.
#[test]
fn models_of_every_released_format_open_whole() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fit/fixtures");
    let paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let models: Vec<_> =
        paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "vtm")).collect();
    assert!(models.len() >= 7);
    for path in models {
        let model = Model::load(path).unwrap();
        let expected: serde_json::Value =
            serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        let inputs = Mat::from_fn(30, model.inputs().len(), |n, input| ((n * (input + 2)) as f64).sin());
        let simulation = model.simulate(inputs.as_ref()).unwrap();
        for (name, found) in
            [("mean", Some(simulation.mean())), ("sd", simulation.sd()), ("model_sd", simulation.model_sd())]
        {
            let expected: Option<Vec<f64>> = serde_json::from_value(expected[name].clone()).unwrap();
            let found =
                found.map(|found| (0..found.ncols()).flat_map(|output| values(found, output)).collect::<Vec<_>>());
            assert_eq!(found.as_ref().map(Vec::len), expected.as_ref().map(Vec::len));
            assert!(
                found.zip(expected).is_none_or(|(found, expected)| distance(&found, &expected, 0) < 1e-8),
                "{path:?}: {name}"
            );
        }
        let summary = serde_json::to_value(model.summary()).unwrap();
        assert!(
            expected["summary"].as_object().unwrap().iter().all(|(field, value)| &summary[field] == value),
            "{path:?}"
        );
    }
}

#[test]
fn each_kind_of_damage_has_its_reason() {
    let bytes = small_model().to_bytes().unwrap();
    let changed = |at: usize, value: u8| [&bytes[..at], &[value], &bytes[at + 1..]].concat();
    assert!(matches!(refusal(b"time,pump,level\n0,1,2\n1,2,3\n"), FileError::Foreign));
    assert!(matches!(refusal(&changed(8, 2)), FileError::Version(2)));
    assert!(matches!(refusal(&changed(23, 1)), FileError::TooLarge(_)));
    let mut not_finite = bytes.clone();
    let rmse = small_model().summary().outputs[0].training_rmse.to_le_bytes();
    let at = bytes.windows(8).position(|window| window == rmse).unwrap();
    not_finite[at..at + 8].copy_from_slice(&f64::NAN.to_le_bytes());
    let checksum = crc32fast::hash(&not_finite[24..]);
    not_finite[12..16].copy_from_slice(&checksum.to_le_bytes());
    assert!(refusal(&not_finite).to_string().contains("summary is not finite"));
    assert!((1..bytes.len()).all(|end| matches!(refusal(&bytes[..end]), FileError::Length { .. })));
    assert!((24..bytes.len()).all(|at| matches!(refusal(&changed(at, bytes[at] ^ 4)), FileError::Checksum)));
}

#[test]
fn saving_replaces_a_file_whole_and_leaves_nothing_beside_it() {
    let (folder, model) = (tempfile::tempdir().unwrap(), small_model());
    let path = folder.path().join("model.vtm");
    std::fs::write(&path, vec![0; 100_000]).unwrap();
    model.save(&path).unwrap();
    assert!(Model::load(&path).unwrap() == model && folder.path().read_dir().unwrap().count() == 1);
    assert!(model.save(folder.path().join("absent/model.vtm")).unwrap_err().to_string().contains("absent"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_wrong_byte_under_a_right_checksum_is_refused_or_harmless(at: prop::sample::Index, value: u8) {
        static GOOD: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| small_model().to_bytes().unwrap());
        let mut bytes = GOOD.clone();
        *at.get_mut(&mut bytes[24..]) = value;
        let checksum = crc32fast::hash(&bytes[24..]);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
        if let Ok(Ok(simulation)) = Model::from_bytes(&bytes).map(|model| model.simulate(columns(&[&noise(9, 2)]).as_ref())) {
            prop_assert!(simulation.mean().is_all_finite() && simulation.sd().is_none_or(|sd| sd.is_all_finite()));
        }
    }
}
