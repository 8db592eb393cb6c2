//! The model file: what is saved opens, and what is damaged is refused.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use voltrain_model::faer::Mat;
use voltrain_model::{Error, FileError, Model, Past, Record};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn small_model() -> Model {
    Model::load(fixture("v1-bamvals-sample-space.vtm")).unwrap()
}

fn sines(channels: usize) -> Mat<f64> {
    Mat::from_fn(30, channels, |n, channel| ((n * (channel + 2)) as f64).sin())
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
    let paths: Vec<_> = fixture("").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let models: Vec<_> =
        paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "vtm")).collect();
    assert!(models.len() >= 11);
    for path in models {
        let model = Model::load(path).unwrap();
        let expected: serde_json::Value =
            serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        assert!(Model::from_bytes(&model.to_bytes().unwrap()).unwrap() == model, "{path:?} in the latest format");
        let [inputs, measured] = [model.inputs().len(), model.outputs().len()].map(sines);
        let simulation = model.simulate(inputs.as_ref()).unwrap();
        let record = Record::new(inputs.as_ref(), measured.as_ref()).unwrap();
        let predicted = expected.get("predicted").map(|_| model.predict(record, 2).unwrap());
        for (name, found) in [
            ("mean", Some(simulation.mean())),
            ("sd", simulation.sd()),
            ("model_sd", simulation.model_sd()),
            ("predicted", predicted.as_ref().map(|predicted| predicted.mean())),
        ] {
            let expected: Option<Vec<f64>> = serde_json::from_value(expected[name].clone()).unwrap();
            let found =
                found.map(|found| found.col_iter().flat_map(|column| column.iter().copied()).collect::<Vec<_>>());
            assert_eq!(found.as_ref().map(Vec::len), expected.as_ref().map(Vec::len));
            assert!(
                found
                    .zip(expected)
                    .is_none_or(|(found, expected)| found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-8)),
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
fn format_1_implies_the_past_of_its_members_by_its_method() {
    let past = |name| Model::load(fixture(name)).unwrap().members()[0].as_train().unwrap().past();
    let names = ["v1-auto.vtm", "v1-map-decay.vtm", "v1-map-parameter-space.vtm", "v1-mvals.vtm"];
    assert_eq!(names.map(past), [Past::Mean, Past::Mean, Past::Zeros, Past::Zeros]);
}

#[test]
fn each_kind_of_damage_has_its_reason() {
    let bytes = small_model().to_bytes().unwrap();
    let changed = |at: usize, value: u8| [&bytes[..at], &[value], &bytes[at + 1..]].concat();
    assert!(matches!(refusal(b"time,pump,level\n0,1,2\n1,2,3\n"), FileError::Foreign));
    assert!(matches!(refusal(&changed(8, 3)), FileError::Version(3)));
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
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&path, permissions).unwrap();
    assert!(model.save(&path).unwrap_err().to_string().contains("read-only"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_wrong_byte_under_a_right_checksum_is_refused_or_harmless(at: prop::sample::Index, value: u8, first_format: bool) {
        static GOOD: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| small_model().to_bytes().unwrap());
        let mut bytes = if first_format { std::fs::read(fixture("v1-bamvals-sample-space.vtm")).unwrap() } else { GOOD.clone() };
        *at.get_mut(&mut bytes[24..]) = value;
        let checksum = crc32fast::hash(&bytes[24..]);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
        if let Ok(Ok(simulation)) = Model::from_bytes(&bytes).map(|model| model.simulate(sines(model.inputs().len()).as_ref())) {
            prop_assert!(simulation.mean().is_all_finite() && simulation.sd().is_none_or(|sd| sd.is_all_finite()));
        }
    }
}
