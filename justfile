# List the recipes.
default:
    @just --list

# Fit the example record and judge the model on a second one.
example:
    cargo run --release -- fit examples/two_tanks.csv --input pump --output level --model tanks.vtm
    cargo run --release -- validate tanks.vtm examples/two_tanks_test.csv --report tanks.html

# Run the tests.
test:
    cargo test

# Run all that CI does. `data` is the folder of public records; see docs/benchmarks.md.
ci data:
    VOLTRAIN_DATA={{quote(data)}} .ci/run

# Print a benchmark table, for example `just bench scaling`.
bench *arguments:
    cargo run --release -p voltrain-bench -- {{arguments}}

# Fuzz one target for five minutes. Needs cargo-fuzz and a nightly toolchain.
fuzz target:
    cargo +nightly fuzz run --sanitizer none {{target}} -- -max_total_time=300
