//! The work that a search may do. Counting flops rather than seconds keeps the result independent of the machine.

use crate::StopReason;

/// What is granted to the search for some outputs.
#[derive(Debug, Clone, Copy)]
pub(in crate::fit) struct Allowance {
    /// The work, relative to a family's usual.
    pub effort: f64,
    /// For each sample of the model that it finds.
    pub multiply_adds: usize,
}

/// How far the other family has come.
#[derive(Debug, Clone, Copy)]
pub(in crate::fit) struct Rival {
    /// Its held-out mean squared error.
    pub error: f64,
    /// The flops that it took.
    pub work: f64,
}

#[derive(Debug, Clone)]
pub(in crate::fit) struct Budget {
    total: f64,
    spent: f64,
    refused: bool,
}

impl Budget {
    pub fn new(total: f64) -> Self {
        Self { total, spent: 0.0, refused: false }
    }

    /// Whether `work` more keeps the spending within this `share` of the total. A refusal is remembered.
    pub fn allows(&mut self, work: f64, share: f64) -> bool {
        let allowed = self.spent + work <= share * self.total;
        self.refused |= !allowed;
        allowed
    }

    pub fn forget_refusals(&mut self) {
        self.refused = false;
    }

    pub fn spend(&mut self, work: f64) {
        self.spent += work;
    }

    pub fn spent(&self) -> f64 {
        self.spent
    }

    /// What share of the total `work` is.
    pub fn share_of(&self, work: f64) -> f64 {
        work / self.total
    }

    /// Why a search that has nothing more to try has ended.
    pub fn stop_reason(&self) -> StopReason {
        if self.refused { StopReason::Budget } else { StopReason::Converged }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_makes_the_budget_the_reason_to_stop() {
        let mut budget = Budget::new(100.0);
        budget.spend(20.0);
        assert!(budget.allows(10.0, 0.3) && budget.allows(80.0, 1.0));
        assert_eq!(budget.stop_reason(), StopReason::Converged);
        assert!(!budget.allows(11.0, 0.3) && budget.allows(11.0, 1.0));
        assert_eq!(budget.stop_reason(), StopReason::Budget);
    }
}
