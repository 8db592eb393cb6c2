//! Tests of the simulators and the harness.

use std::path::Path;

#[test]
fn the_example_records_are_the_simulators() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    for (name, text) in voltrain_bench::example_files() {
        let committed = std::fs::read_to_string(folder.join(name)).unwrap();
        assert!(committed.lines().eq(text.lines()), "{name} is stale: run `voltrain-bench examples`");
    }
}
