//! What each of naga's expressions and statements refers to.
//!
//! The visitors have no wildcard, so a kind that a later naga adds does not compile until listed.

use naga::{
    AtomicFunction, Block, Expression as E, Function, GatherMode, HitObjectFunction, ImageQuery,
    Module, RayPipelineFunction, RayQueryFunction, SampleLevel, Statement as S,
    front::Typifier,
    proc::ResolveContext,
    valid::{FunctionInfo, ModuleInfo},
};

use super::rewrite::Value;

/// Visits the operands of an expression.
pub(super) fn expression_operands(expression: &mut E, mut visit: impl FnMut(&mut Value)) {
    match expression {
        E::Literal(_)
        | E::Constant(_)
        | E::Override(_)
        | E::ZeroValue(_)
        | E::FunctionArgument(_)
        | E::GlobalVariable(_)
        | E::LocalVariable(_)
        | E::CallResult(_)
        | E::AtomicResult { .. }
        | E::WorkGroupUniformLoadResult { .. }
        | E::RayQueryProceedResult
        | E::SubgroupBallotResult
        | E::SubgroupOperationResult { .. } => {}
        E::AccessIndex { base: a, .. }
        | E::Splat { value: a, .. }
        | E::Swizzle { vector: a, .. }
        | E::Load { pointer: a }
        | E::Unary { expr: a, .. }
        | E::Derivative { expr: a, .. }
        | E::Relational { argument: a, .. }
        | E::As { expr: a, .. }
        | E::Bitcast { expr: a, .. }
        | E::ArrayLength(a)
        | E::RayQueryVertexPositions { query: a, .. }
        | E::RayQueryGetIntersection { query: a, .. }
        | E::HitObjectQuery { hit_object: a, .. } => visit(a),
        E::Access { base: a, index: b } | E::Binary { left: a, right: b, .. } => {
            [a, b].into_iter().for_each(visit);
        }
        E::Select { condition: a, accept: b, reject: c }
        | E::CooperativeMultiplyAdd { a, b, c } => {
            [a, b, c].into_iter().for_each(visit);
        }
        E::Compose { components, .. } => components.iter_mut().for_each(visit),
        E::Math { arg, arg1, arg2, arg3, fun: _ } => {
            [arg].into_iter().chain(arg1).chain(arg2).chain(arg3).for_each(visit);
        }
        E::ImageSample {
            image,
            sampler,
            coordinate,
            array_index,
            offset,
            level,
            depth_ref,
            gather: _,
            clamp_to_edge: _,
        } => {
            match level {
                SampleLevel::Auto | SampleLevel::Zero => {}
                SampleLevel::Exact(a) | SampleLevel::Bias(a) => visit(a),
                SampleLevel::Gradient { x, y } => [x, y].into_iter().for_each(&mut visit),
            }
            let always = [image, sampler, coordinate].into_iter();
            always.chain(array_index).chain(offset).chain(depth_ref).for_each(visit);
        }
        E::ImageLoad { image, coordinate, array_index, sample, level } => {
            let always = [image, coordinate].into_iter();
            always.chain(array_index).chain(sample).chain(level).for_each(visit);
        }
        E::ImageQuery { image, query } => match query {
            ImageQuery::Size { level } => [image].into_iter().chain(level).for_each(visit),
            ImageQuery::NumLevels | ImageQuery::NumLayers | ImageQuery::NumSamples => visit(image),
        },
        E::CooperativeLoad { data, .. } => {
            [&mut data.pointer, &mut data.stride].into_iter().for_each(visit);
        }
    }
}

/// Whether a statement, rather than an `Emit`, gives the expression its value.
pub(super) fn is_statement_result(expression: &E) -> bool {
    matches!(
        expression,
        E::CallResult(_)
            | E::AtomicResult { .. }
            | E::WorkGroupUniformLoadResult { .. }
            | E::RayQueryProceedResult
            | E::SubgroupBallotResult
            | E::SubgroupOperationResult { .. }
    )
}

/// The expression that a statement gives a value.
pub(super) fn result_of(statement: &S) -> Option<Value> {
    match *statement {
        S::Atomic { result, .. } | S::Call { result, .. } => result,
        S::WorkGroupUniformLoad { result, .. }
        | S::SubgroupBallot { result, .. }
        | S::SubgroupGather { result, .. }
        | S::SubgroupCollectiveOperation { result, .. }
        | S::SubgroupBallotFindBit { result, .. }
        | S::RayQuery { fun: RayQueryFunction::Proceed { result }, .. } => Some(result),
        _ => None,
    }
}

/// Visits the operands and the result of a statement, but nothing in its blocks or `Emit` range.
pub(super) fn statement_operands(statement: &mut S, mut visit: impl FnMut(&mut Value)) {
    match statement {
        S::Emit(_)
        | S::Block(_)
        | S::Break
        | S::Continue
        | S::Kill
        | S::ControlBarrier(_)
        | S::MemoryBarrier(_) => {}
        S::If { condition: a, .. } | S::Switch { selector: a, .. } => visit(a),
        S::Loop { break_if: a, .. } | S::Return { value: a } => a.iter_mut().for_each(visit),
        S::Store { pointer: a, value: b }
        | S::WorkGroupUniformLoad { pointer: a, result: b }
        | S::SubgroupCollectiveOperation { argument: a, result: b, .. }
        | S::SubgroupBallotFindBit { argument: a, result: b, .. }
        | S::RayPipelineFunction(RayPipelineFunction::ReorderThread { hint: a, bits: b }) => {
            [a, b].into_iter().for_each(visit);
        }
        S::ImageStore { image, coordinate, array_index, value }
        | S::ImageAtomic { image, coordinate, array_index, value, fun: _ } => {
            [image, coordinate, value].into_iter().chain(array_index).for_each(visit);
        }
        S::Atomic { pointer, fun, value, result } => {
            if let AtomicFunction::Exchange { compare: Some(compare) } = fun {
                visit(compare);
            }
            [pointer, value].into_iter().chain(result).for_each(visit);
        }
        S::Call { arguments, result, function: _ } => {
            arguments.iter_mut().chain(result).for_each(visit);
        }
        S::DebugPrintf { arguments, format: _ } => arguments.iter_mut().for_each(visit),
        S::SubgroupBallot { result, predicate } => {
            predicate.iter_mut().chain([result]).for_each(visit);
        }
        S::SubgroupGather { mode, argument, result } => {
            match mode {
                GatherMode::BroadcastFirst | GatherMode::QuadSwap(_) => {}
                GatherMode::Broadcast(lane)
                | GatherMode::Shuffle(lane)
                | GatherMode::ShuffleDown(lane)
                | GatherMode::ShuffleUp(lane)
                | GatherMode::ShuffleXor(lane)
                | GatherMode::QuadBroadcast(lane) => visit(lane),
            }
            [argument, result].into_iter().for_each(visit);
        }
        S::CooperativeStore { target, data } => {
            [target, &mut data.pointer, &mut data.stride].into_iter().for_each(visit);
        }
        S::RayPipelineFunction(RayPipelineFunction::TraceRay {
            acceleration_structure,
            descriptor,
            payload,
        }) => {
            [acceleration_structure, descriptor, payload].into_iter().for_each(visit);
        }
        S::RayQuery { query, fun } => {
            visit(query);
            match fun {
                RayQueryFunction::Initialize { acceleration_structure, descriptor } => {
                    [acceleration_structure, descriptor].into_iter().for_each(visit);
                }
                RayQueryFunction::Proceed { result: a }
                | RayQueryFunction::GenerateIntersection { hit_t: a } => visit(a),
                RayQueryFunction::ConfirmIntersection
                | RayQueryFunction::Terminate
                | RayQueryFunction::Begin => {}
            }
        }
        S::HitObject { hit_object, fun } => {
            visit(hit_object);
            match fun {
                HitObjectFunction::TraceRay { acceleration_structure, descriptor, payload } => {
                    [acceleration_structure, descriptor, payload].into_iter().for_each(visit);
                }
                HitObjectFunction::RecordMiss { descriptor: a }
                | HitObjectFunction::RecordFromQuery { query: a }
                | HitObjectFunction::ExecuteShader { payload: a } => visit(a),
                HitObjectFunction::Reorder { hint: Some(hint) } => {
                    [&mut hint.hint, &mut hint.bits].into_iter().for_each(visit);
                }
                HitObjectFunction::Reorder { hint: None } | HitObjectFunction::RecordEmpty => {}
            }
        }
    }
}

/// The blocks directly inside a statement.
pub(super) fn blocks(statement: &S) -> impl Iterator<Item = &Block> {
    let (pair, cases) = match statement {
        S::Block(block) => ([Some(block), None], &[][..]),
        S::If { accept: a, reject: b, .. } | S::Loop { body: a, continuing: b, .. } => {
            ([Some(a), Some(b)], &[][..])
        }
        S::Switch { cases, .. } => ([None, None], &cases[..]),
        _ => ([None, None], &[][..]),
    };
    pair.into_iter().flatten().chain(cases.iter().map(|case| &case.body))
}

/// The given statements and all those inside them, in no particular order.
pub(super) fn descendants(statements: &[S]) -> impl Iterator<Item = &S> {
    let mut pending: Vec<&S> = statements.iter().collect();
    std::iter::from_fn(move || {
        let statement = pending.pop()?;
        pending.extend(blocks(statement).flatten());
        Some(statement)
    })
}

/// The pointers that a statement may write through, among other values.
pub(super) fn written(statement: &S) -> &[Value] {
    match statement {
        S::Store { pointer, .. } => std::slice::from_ref(pointer),
        S::CooperativeStore { data, .. } => std::slice::from_ref(&data.pointer),
        S::Call { arguments, .. } => arguments,
        _ => &[],
    }
}

/// How many `break` and how many `continue` statements lead out of `statements`.
pub(super) fn jumps(statements: &[S]) -> (usize, usize) {
    let add = |a: (usize, usize), b: (usize, usize)| (a.0 + b.0, a.1 + b.1);
    let of = |statement: &S| {
        let inner = || blocks(statement).map(|block| jumps(block)).fold((0, 0), add);
        match statement {
            S::Break => (1, 0),
            S::Continue => (0, 1),
            S::Loop { .. } => (0, 0),
            S::Switch { .. } => (0, inner().1),
            _ => inner(),
        }
    };
    statements.iter().map(of).fold((0, 0), add)
}

/// The expressions that a statement gives their values, not counting those in its blocks.
pub(super) fn defined(statement: &S) -> impl Iterator<Item = Value> {
    let emitted = if let S::Emit(range) = statement { Some(range.clone()) } else { None };
    emitted.into_iter().flatten().chain(result_of(statement))
}

/// The values that a loop's `continuing` block and its `break if` use.
pub(super) fn used_in_continuing(
    function: &Function,
    continuing: &Block,
    break_if: Option<Value>,
) -> Vec<Value> {
    let mut used = Vec::from_iter(break_if);
    for statement in descendants(continuing) {
        for value in defined(statement) {
            expression_operands(&mut function.expressions[value].clone(), |it| used.push(*it));
        }
        match *statement {
            S::If { condition: value, .. } | S::Switch { selector: value, .. } => used.push(value),
            S::Loop { break_if, .. } => used.extend(break_if),
            S::Block(_) => {}
            _ => statement_operands(&mut statement.clone(), |it| used.push(*it)),
        }
    }
    used
}

/// A module's functions, and then those of its entry points.
pub(super) fn functions(module: &Module) -> impl Iterator<Item = &Function> {
    let functions = module.functions.iter().map(|(_, function)| function);
    functions.chain(module.entry_points.iter().map(|entry| &entry.function))
}

/// Each function with what the validator found out about it.
pub(super) fn with_infos<'a>(
    module: &'a Module,
    info: &'a ModuleInfo,
) -> impl Iterator<Item = (&'a Function, &'a FunctionInfo)> {
    let entries = (0..module.entry_points.len()).map(|index| info.get_entry_point(index));
    functions(module).zip(module.functions.iter().map(|(handle, _)| &info[handle]).chain(entries))
}

/// The type of each expression of a function of a valid module.
pub(super) fn types_of(module: &Module, function: &Function) -> Typifier {
    let mut types = Typifier::new();
    if let Some((last, _)) = function.expressions.iter().next_back() {
        let context =
            ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
        types.grow(last, &function.expressions, &context).expect("a valid module has types");
    }
    types
}
