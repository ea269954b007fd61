//! Finding the sites that cannot be proved safe.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    finite::Ending,
    graph::{Fact, Graph, Node, Term},
    range::{Op, Range},
    scope::Known,
    shader::{Shader, Site},
    solve::{MAX_UNROLLED, relevant},
    trace::{Demand, Trace, trace},
};

/// An outer loop learns from an inner one only in the round after.
const ROUNDS: usize = 2;
/// The most iterations of a nest of loops that are traced one by one.
const MAX_UNROLLED_NEST: u32 = 256;

/// Why a site is not proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Doubt {
    /// All that is known of an index or shift count.
    Range(Range),
    /// A loop would end if its counter neither wrapped around nor stood still.
    MayWrap,
    MayNotEnd,
    /// The shader was not analysed.
    TooComplex,
}

pub(super) struct Analysis {
    /// `None` if the analysis was given up.
    doubts: Option<FxHashMap<Site, Doubt>>,
    /// The steps that it took.
    pub work: usize,
}

impl Analysis {
    pub fn of(shader: &Shader<'_>) -> Self {
        let Some(rolled) = trace(shader, &FxHashMap::default()) else {
            return Self { doubts: None, work: 0 };
        };
        let Findings { mut doubts, unroll, mut work } = Findings::of(&rolled);
        // Scans, sorts and FFTs tie their indices to the iteration in ways that no range captures.
        if !unroll.is_empty()
            && let Some(unrolled) = trace(shader, &unroll)
        {
            let second = Findings::of(&unrolled);
            doubts.retain(|site, _| second.doubts.contains_key(site));
            work += second.work;
        }
        Self { doubts: Some(doubts), work }
    }

    pub fn doubt(&self, site: Site) -> Option<Doubt> {
        self.doubts.as_ref().map_or(Some(Doubt::TooComplex), |doubts| doubts.get(&site).copied())
    }
}

struct Findings {
    doubts: FxHashMap<Site, Doubt>,
    /// Short loops around doubts, and their iterations.
    unroll: FxHashMap<Site, u32>,
    work: usize,
}

impl Findings {
    fn of(Trace { graph, demands, origins }: &Trace) -> Self {
        let mut known = Known::new(graph);
        let relevant = relevant(graph, demands.iter().map(|demand| demand.term));
        let mut open: Vec<&Demand> = demands.iter().collect();
        let mut endings = vec![Ending::Unknown; graph.loops.len()];
        let is_proved = |ending: &Ending| matches!(ending, Ending::Proved { .. });
        for round in 0..ROUNDS {
            if open.is_empty() && endings.iter().all(is_proved) {
                break;
            }
            let is_long = |number: usize| matches!(endings[number], Ending::Proved { iterations } if iterations > MAX_UNROLLED);
            known.narrow_all(&relevant, |number| round > 0 && !is_long(number));
            open.retain(|demand| !is_met(&known, demand));
            for (number, ending) in endings.iter_mut().enumerate() {
                if !is_proved(ending) {
                    *ending = known.ending(number);
                }
            }
        }

        let mut doubts = FxHashMap::default();
        for demand in &open {
            let range = known
                .range_at(demand.path, demand.term)
                .unwrap_or(known.ranges[demand.term.index()]);
            if let Doubt::Range(all) = doubts.entry(demand.site).or_insert(Doubt::Range(range)) {
                *all = all.hull(range);
            }
        }
        for (ending, origin) in endings.iter().zip(origins) {
            match ending {
                Ending::Proved { .. } => {}
                Ending::MayWrap => _ = doubts.entry(origin.site).or_insert(Doubt::MayWrap),
                Ending::Unknown => _ = doubts.insert(origin.site, Doubt::MayNotEnd),
            }
        }

        let loose = if open.is_empty() { Vec::new() } else { loose(graph) };
        open.retain(|demand| !loose[demand.term.index()]);
        let mut unroll = FxHashMap::default();
        let open_loops = endings.iter().zip(origins).filter(|(ending, _)| !is_proved(ending));
        for inside in open
            .iter()
            .map(|demand| demand.inside)
            .chain(open_loops.map(|(_, origin)| origin.inside))
        {
            let mut nest = 1;
            for number in std::iter::successors(inside, |&number| origins[number].inside).take(8) {
                let site = origins[number].site;
                // A guard can skip its loop, which an unrolled trace would not show.
                if let Ending::Proved { iterations: count @ ..=MAX_UNROLLED } = endings[number]
                    && nest * count <= MAX_UNROLLED_NEST
                    && !doubts.contains_key(&site)
                {
                    nest *= count;
                    // One more takes in the test that ends it.
                    let most = unroll.entry(site).or_insert(0);
                    *most = (count + 1).max(*most);
                }
            }
        }
        Self { doubts, unroll, work: graph.work + known.work() }
    }
}

/// Marks the terms that could be anything in any iteration, for which unrolling is not worth a try.
fn loose(graph: &Graph) -> Vec<bool> {
    let tested: FxHashSet<Term> = graph.all_facts().flat_map(|Fact(a, _, b)| [a, b]).collect();
    let mut loose: Vec<bool> = Vec::new();
    for term in graph.terms() {
        loose.push(
            !tested.contains(&term)
                && match graph[term] {
                    Node::Input(range) => {
                        graph.int(term).is_some_and(|int| int.bits > 1 && range == int.all())
                    }
                    Node::Binary(Op::Add | Op::Sub, a, b) => loose[a.index()] || loose[b.index()],
                    Node::Cast(from) => loose[from.index()],
                    _ => false,
                },
        );
    }
    loose
}

fn is_met(known: &Known<'_>, demand: &Demand) -> bool {
    let allowed = Range::new(0, demand.max.into());
    known.ranges[demand.term.index()].within(allowed)
        || known.graph.int(demand.term).is_some() && {
            let mut scope = known.at(demand.path);
            scope.range_towards(demand.term, allowed).within(allowed) || scope.impossible
        }
        || known.is_unreachable(demand.path)
}
