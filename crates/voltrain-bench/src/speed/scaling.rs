//! The fit loop and batch simulation, with each size varied across a factor of ten.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use voltrain::lift::{Lifted, Lifting, Rows, StoredRows, simulate};
use voltrain::mvals::{self, Data, Design, DesignBlock, Dimensions, LocalSolver, MatrixFree, Shape, Sweeps};
use voltrain::tt::TensorTrain;

use super::{Job, Machine, Workload};
use crate::table::{Table, percent, short};
use crate::{Signals, System};

const SOLVER: MatrixFree = MatrixFree { ridge: 0.01, steps: 8 };

/// Each size, its usual value, and the two that it is varied between.
const SIZES: [(&str, usize, [usize; 2]); 6] = [
    ("samples", 50_000, [50_000, 500_000]),
    ("order", 5, [3, 30]),
    ("memory", 40, [20, 200]),
    ("rank", 6, [2, 20]),
    ("inputs", 1, [1, 10]),
    ("outputs", 1, [1, 10]),
];

/// For each size and value, one sweep and then one simulation.
pub fn scaling_workloads() -> Vec<Workload> {
    let cases = SIZES.into_iter().flat_map(|(varied, _, values)| values.map(|value| (varied, value)));
    let pair = |(varied, value): (&str, usize)| {
        let sizes = SIZES.map(|(name, usual, _)| if name == varied { value } else { usual });
        [
            Workload::new(format!("sweep/{varied} {value}"), move || Case::new(sizes)?.sweep_job()),
            Workload::new(format!("simulate/{varied} {value}"), move || Ok(Case::new(sizes)?.simulation_job())),
        ]
    };
    cases.flat_map(pair).collect()
}

/// The rates of the machine, then the time and share of that rate of each workload on one and two threads.
pub fn scaling() -> Result<[Table; 2]> {
    let machines = [Machine::measure(1)?, Machine::measure(2)?];
    let mut table = Table::new("size | sweep, 1 thread | 2 threads | simulation, 1 thread | 2 threads");
    for pair in scaling_workloads().chunks(2) {
        let mut row = pair[0].name.replace("sweep/", "");
        for (workload, machine) in pair.iter().flat_map(|workload| machines.iter().map(move |on| (workload, on))) {
            let (seconds, floor) = machine.time(workload)?;
            row += &format!(" | {} ms, {}", short(1e3 * seconds), percent(floor / seconds));
        }
        table.push(row);
    }
    Ok([Machine::table(&machines), table])
}

struct Case {
    signals: Signals,
    lifting: Lifting,
    train: TensorTrain,
}

impl Case {
    fn new([samples, order, memory, rank, inputs, outputs]: [usize; 6]) -> Result<Self> {
        // Lags of unit length in all keep high orders from overflowing.
        let scales = vec![((inputs * memory) as f64).sqrt(); inputs];
        let lifting = Lifting::new(inputs, memory)?.with_scaling(&vec![0.0; inputs], &scales)?;
        let train = Shape::new(outputs, lifting.width(), order, &[rank])?.constant_start(0)?;
        Ok(Self { signals: System::Mimo { inputs, outputs }.simulate(samples, 0.05, 1), lifting, train })
    }

    fn simulation_job(self) -> Job {
        Job::of_flops(2.0 * (self.signals.inputs.nrows() * self.train.parameters()) as f64, move || {
            Ok(simulate(&self.train, &Lifted::whole(&self.lifting, self.signals.inputs.as_ref())?)?)
        })
    }

    fn sweep_job(self) -> Result<Job> {
        let targets = StoredRows::from_mat(self.signals.outputs.as_ref());
        let sweep = move |solver: &dyn LocalSolver| {
            let rows = Lifted::whole(&self.lifting, self.signals.inputs.as_ref())?;
            let data = Data::new(&rows, &targets)?;
            let sweeps = Sweeps { most: 1, ..Sweeps::default() };
            Ok(sweeps.run(self.train.clone(), &data, solver, &mut |_| ControlFlow::Continue(()))?)
        };
        let counter = FlopCounter::default();
        sweep(&counter)?;
        Ok(Job::of_flops(counter.0.into_inner() as f64, move || sweep(&SOLVER)))
    }
}

/// [`SOLVER`], adding up the flops of its products with the design. A solve can end early, so they are counted.
#[derive(Default)]
struct FlopCounter(AtomicUsize);

impl LocalSolver for FlopCounter {
    fn ridge(&self) -> f64 {
        SOLVER.ridge()
    }

    fn solve(&self, design: &dyn Design, weights: &mut [f64]) -> mvals::Result<()> {
        let counted = Visits { design, blocks: AtomicUsize::new(0) };
        SOLVER.solve(&counted, weights)?;
        // A pass is two products, except the last; the step to the next core is one more.
        let passes = counted.blocks.into_inner() / design.data().targets().blocks();
        self.0.fetch_add(2 * passes * design.dimensions().product_flops() as usize, Relaxed);
        Ok(())
    }

    fn cost(&self, size: Dimensions) -> f64 {
        SOLVER.cost(size)
    }

    fn bytes(&self, size: Dimensions) -> f64 {
        SOLVER.bytes(size)
    }
}

struct Visits<'a> {
    design: &'a dyn Design,
    blocks: AtomicUsize,
}

impl Design for Visits<'_> {
    fn data(&self) -> &Data<'_> {
        self.design.data()
    }

    fn span(&self) -> usize {
        self.design.span()
    }

    fn visit(&self, blocks: Range<usize>, each: &mut dyn FnMut(DesignBlock<'_>)) {
        // The preconditioner samples single blocks, which is overhead and no pass.
        self.blocks.fetch_add(if blocks.len() > 1 { blocks.len() } else { 0 }, Relaxed);
        self.design.visit(blocks, each);
    }
}
