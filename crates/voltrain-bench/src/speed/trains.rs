//! The tensor-train operations that a fit or a user leans on most.

use voltrain::tt::{Entries, TensorTrain, Truncation};

use super::{Job, Workload};

/// Each operation at order 10 and mode 40, for ranks a factor of ten apart.
pub fn train_workloads() -> Vec<Workload> {
    type Operation = fn(&TensorTrain) -> voltrain::tt::Result<f64>;
    // The flops are per entry and unit of rank: two products for `inner`, a QR and a product for each step of the rest.
    let operations: [(&str, f64, Operation); 3] = [
        ("inner product", 4.0, |train| train.inner(train)),
        ("orthogonalise", 6.0, |train| {
            let mut train = train.clone();
            train.orthogonalise(0).map(|()| train.norm())
        }),
        ("round", 12.0, |train| Ok(train.round(Truncation::to_rank(2))?.error_bound)),
    ];
    let workload = |(name, flops, operation): (&str, f64, Operation), rank: usize| {
        Workload::new(format!("{name}/rank {rank}"), move || {
            let train = TensorTrain::random(1, &[40; 10], &[rank; 9], Entries::Normal, 0)?;
            Ok(Job::of_flops(flops * (rank * train.parameters()) as f64, move || Ok(operation(&train)?)))
        })
    };
    operations.into_iter().flat_map(|operation| [4, 40].map(|rank| workload(operation, rank))).collect()
}
