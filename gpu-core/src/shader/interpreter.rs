//! For tests: runs one invocation of a shader over 32-bit integers, and stops at anything that a
//! driver would be free to get wrong. It shares no code with the analysis.

use naga::{
    BinaryOperator as Op, Binding, Block, BuiltIn, Expression, Function, Handle, Literal,
    MathFunction, Module, Scalar, Statement, SwitchValue, Type, TypeInner, UnaryOperator,
    valid::{Capabilities, ValidationFlags, Validator},
};

/// A run is cut off after this many iterations of all loops.
const MAX_ITERATIONS: u32 = 600;

pub(super) fn parse(source: &str) -> Option<Module> {
    let module = naga::front::wgsl::parse_str(source).ok()?;
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).ok()?;
    Some(module)
}

pub(super) fn assert_valid(module: &Module) {
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).unwrap();
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Data {
    U32(u32),
    I32(i32),
    Bool(bool),
    Parts(Vec<Data>),
    /// A variable's place in the memory, and indices into it.
    Pointer(Vec<usize>),
}

impl Data {
    pub fn words(words: impl IntoIterator<Item = u32>) -> Self {
        Self::Parts(words.into_iter().map(Self::U32).collect())
    }

    fn bits(&self) -> u32 {
        match *self {
            Self::U32(value) => value,
            Self::I32(value) => value as u32,
            Self::Bool(value) => value.into(),
            _ => panic!("{self:?} is no scalar"),
        }
    }

    fn from_bits(bits: u32, scalar: Scalar) -> Self {
        match scalar {
            Scalar::U32 => Self::U32(bits),
            Scalar::I32 => Self::I32(bits as i32),
            _ => Self::Bool(bits != 0),
        }
    }

    fn parts(&mut self) -> &mut Vec<Data> {
        let Self::Parts(parts) = self else { panic!("{self:?} has no parts") };
        parts
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stop {
    IndexOutOfRange,
    ShiftTooFar,
    /// A loop came back to a state that it had been in.
    Endless,
    /// It was cut off, which shows nothing.
    TooLong,
}

/// Runs the entry point with the uniforms `given` by name. Returns the global named `out`.
pub(super) fn run(
    module: &Module,
    given: &[(&str, Data)],
    built_in: impl Fn(BuiltIn) -> Data,
) -> Result<Data, Stop> {
    let mut machine = Machine { module, memory: Vec::new(), constants: Vec::new(), iterations: 0 };
    for (_, expression) in module.global_expressions.iter() {
        let value = machine.evaluate(expression, &machine.constants.clone())?;
        machine.constants.push(value);
    }
    for (_, global) in module.global_variables.iter() {
        let given = given.iter().find(|(name, _)| global.name.as_deref() == Some(name));
        machine
            .memory
            .push(given.map_or_else(|| machine.zero(global.ty), |(_, data)| data.clone()));
    }
    let input =
        |binding: &Option<Binding>| built_in(binding.as_ref().unwrap().to_built_in().unwrap());
    let entry = &module.entry_points[0].function;
    let arguments: Vec<_> = entry
        .arguments
        .iter()
        .map(|argument| match &module.types[argument.ty].inner {
            TypeInner::Struct { members, .. } => {
                Data::Parts(members.iter().map(|member| input(&member.binding)).collect())
            }
            _ => input(&argument.binding),
        })
        .collect();
    machine.call(entry, &arguments)?;
    let out = module
        .global_variables
        .iter()
        .position(|(_, global)| global.name.as_deref() == Some("out"));
    Ok(machine.memory.swap_remove(out.unwrap()))
}

enum Flow {
    Next,
    Break,
    Continue,
    Return(Option<Data>),
}

struct Machine<'a> {
    module: &'a Module,
    memory: Vec<Data>,
    constants: Vec<Data>,
    iterations: u32,
}

impl Machine<'_> {
    fn zero(&self, ty: Handle<Type>) -> Data {
        let inner = &self.module.types[ty].inner;
        match *inner {
            TypeInner::Scalar(scalar) => Data::from_bits(0, scalar),
            TypeInner::Vector { size, scalar } => {
                Data::Parts(vec![Data::from_bits(0, scalar); size as usize])
            }
            TypeInner::Array { base, .. } => {
                Data::Parts(vec![self.zero(base); inner.components().unwrap() as usize])
            }
            _ => panic!("no zero for {inner:?}"),
        }
    }

    fn place(&mut self, pointer: &Data) -> &mut Data {
        let Data::Pointer(steps) = pointer else { panic!("{pointer:?} is no pointer") };
        steps[1..].iter().fold(&mut self.memory[steps[0]], |data, &step| &mut data.parts()[step])
    }

    fn call(&mut self, function: &Function, arguments: &[Data]) -> Result<Option<Data>, Stop> {
        let base = self.memory.len();
        let mut values = Vec::new();
        for (_, expression) in function.expressions.iter() {
            values.push(match *expression {
                Expression::FunctionArgument(index) => arguments[index as usize].clone(),
                Expression::LocalVariable(variable) => Data::Pointer(vec![base + variable.index()]),
                Expression::GlobalVariable(global) => Data::Pointer(vec![global.index()]),
                // These two may be a variable's first value. Any other is evaluated again.
                Expression::Compose { .. } | Expression::Splat { .. } => {
                    self.evaluate(expression, &values)?
                }
                _ if expression.needs_pre_emit() => self.evaluate(expression, &values)?,
                _ => Data::Parts(Vec::new()),
            });
        }
        for (_, variable) in function.local_variables.iter() {
            self.memory.push(
                variable
                    .init
                    .map_or_else(|| self.zero(variable.ty), |init| values[init.index()].clone()),
            );
        }
        let flow = self.block(function, &function.body, &mut values)?;
        self.memory.truncate(base);
        Ok(if let Flow::Return(value) = flow { value } else { None })
    }

    fn block(
        &mut self,
        function: &Function,
        block: &Block,
        values: &mut [Data],
    ) -> Result<Flow, Stop> {
        for statement in block {
            match self.statement(function, statement, values)? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn statement(
        &mut self,
        function: &Function,
        statement: &Statement,
        values: &mut [Data],
    ) -> Result<Flow, Stop> {
        match statement {
            Statement::Emit(range) => {
                for value in range.clone() {
                    values[value.index()] = self.evaluate(&function.expressions[value], values)?;
                }
            }
            Statement::Block(block) => return self.block(function, block, values),
            Statement::If { condition, accept, reject } => {
                return self.block(
                    function,
                    if values[condition.index()].bits() == 1 { accept } else { reject },
                    values,
                );
            }
            Statement::Switch { selector, cases } => {
                let bits = values[selector.index()].bits();
                let wanted =
                    [SwitchValue::U32(bits), SwitchValue::I32(bits as i32), SwitchValue::Default];
                let first = wanted
                    .iter()
                    .find_map(|value| cases.iter().position(|case| case.value == *value));
                let case = cases[first.unwrap()..].iter().find(|case| !case.fall_through).unwrap();
                match self.block(function, &case.body, values)? {
                    Flow::Break => {}
                    flow => return Ok(flow),
                }
            }
            Statement::Loop { body, continuing, break_if } => {
                let mut earlier = Vec::new();
                for iteration in 1u32.. {
                    self.iterations += 1;
                    match self.iterations {
                        _ if self.memory == earlier => return Err(Stop::Endless),
                        MAX_ITERATIONS => return Err(Stop::TooLong),
                        _ if iteration.is_power_of_two() => earlier.clone_from(&self.memory),
                        _ => {}
                    }
                    match self.block(function, body, values)? {
                        Flow::Break => break,
                        Flow::Next | Flow::Continue => {
                            _ = self.block(function, continuing, values)?
                        }
                        flow => return Ok(flow),
                    }
                    if break_if.is_some_and(|condition| values[condition.index()].bits() == 1) {
                        break;
                    }
                }
            }
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
            Statement::Return { value } => {
                return Ok(Flow::Return(value.map(|value| values[value.index()].clone())));
            }
            Statement::Store { pointer, value } => {
                *self.place(&values[pointer.index()]) = values[value.index()].clone()
            }
            Statement::Call { function, arguments, result } => {
                let arguments: Vec<_> =
                    arguments.iter().map(|value| values[value.index()].clone()).collect();
                if let Some(value) = self.call(&self.module.functions[*function], &arguments)? {
                    values[result.unwrap().index()] = value;
                }
            }
            _ => panic!("cannot run {statement:?}"),
        }
        Ok(Flow::Next)
    }

    fn evaluate(&mut self, expression: &Expression, values: &[Data]) -> Result<Data, Stop> {
        let get = |value: Handle<Expression>| values[value.index()].clone();
        Ok(match *expression {
            Expression::Literal(Literal::U32(value)) => Data::U32(value),
            Expression::Literal(Literal::I32(value)) => Data::I32(value),
            Expression::Literal(Literal::Bool(value)) => Data::Bool(value),
            Expression::Constant(constant) => {
                self.constants[self.module.constants[constant].init.index()].clone()
            }
            Expression::ZeroValue(ty) => self.zero(ty),
            Expression::Compose { ref components, .. } => {
                Data::Parts(components.iter().copied().map(get).collect())
            }
            Expression::Splat { size, value } => Data::Parts(vec![get(value); size as usize]),
            Expression::Access { base, index } => self.access(get(base), get(index).bits())?,
            Expression::AccessIndex { base, index } => self.access(get(base), index)?,
            Expression::Load { pointer } => self.place(&get(pointer)).clone(),
            Expression::As { expr, target } => Data::from_bits(get(expr).bits(), target),
            Expression::Select { condition, accept, reject } => {
                get(if get(condition).bits() == 1 { accept } else { reject })
            }
            Expression::Unary { op, expr } => match (op, get(expr)) {
                (UnaryOperator::Negate, Data::I32(value)) => Data::I32(value.wrapping_neg()),
                (_, Data::I32(value)) => Data::I32(!value),
                (_, Data::U32(value)) => Data::U32(!value),
                (_, other) => Data::Bool(other.bits() == 0),
            },
            Expression::Binary { op, left, right } => binary(op, &get(left), &get(right))?,
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let pick = |op, a: Data, b: Data| {
                    binary(op, &a, &b).map(|first| if first.bits() == 1 { a } else { b })
                };
                match (fun, get(arg)) {
                    (MathFunction::Min, a) => pick(Op::Less, a, get(arg1.unwrap()))?,
                    (MathFunction::Max, a) => pick(Op::Greater, a, get(arg1.unwrap()))?,
                    (MathFunction::Clamp, a) => pick(
                        Op::Less,
                        pick(Op::Greater, a, get(arg1.unwrap()))?,
                        get(arg2.unwrap()),
                    )?,
                    (MathFunction::Abs, Data::I32(value)) => Data::I32(value.wrapping_abs()),
                    (MathFunction::Abs, a) => a,
                    _ => panic!("cannot compute {fun:?}"),
                }
            }
            _ => panic!("cannot evaluate {expression:?}"),
        })
    }

    fn access(&mut self, mut base: Data, index: u32) -> Result<Data, Stop> {
        let index = index as usize;
        let found = match &base {
            Data::Pointer(steps) => (index < self.place(&base).parts().len())
                .then(|| Data::Pointer([&steps[..], &[index]].concat())),
            _ => base.parts().get(index).cloned(),
        };
        found.ok_or(Stop::IndexOutOfRange)
    }
}

fn binary(op: Op, left: &Data, right: &Data) -> Result<Data, Stop> {
    macro_rules! compute {
        ($wrap:path, $a:expr, $b:expr) => {{
            let (a, b) = ($a, $b);
            match op {
                Op::Add => $wrap(a.wrapping_add(b)),
                Op::Subtract => $wrap(a.wrapping_sub(b)),
                Op::Multiply => $wrap(a.wrapping_mul(b)),
                Op::Divide => $wrap(a.checked_div(b).unwrap_or(a)),
                Op::Modulo => $wrap(a.checked_rem(b).unwrap_or(0)),
                Op::And | Op::LogicalAnd => $wrap(a & b),
                Op::InclusiveOr | Op::LogicalOr => $wrap(a | b),
                Op::ExclusiveOr => $wrap(a ^ b),
                Op::ShiftLeft => $wrap(a.checked_shl(right.bits()).ok_or(Stop::ShiftTooFar)?),
                Op::ShiftRight => $wrap(a.checked_shr(right.bits()).ok_or(Stop::ShiftTooFar)?),
                Op::Equal => Data::Bool(a == b),
                Op::NotEqual => Data::Bool(a != b),
                Op::Less => Data::Bool(a < b),
                Op::LessEqual => Data::Bool(a <= b),
                Op::Greater => Data::Bool(a > b),
                Op::GreaterEqual => Data::Bool(a >= b),
            }
        }};
    }
    Ok(match *left {
        Data::I32(a) => compute!(Data::I32, a, right.bits() as i32),
        Data::U32(a) => compute!(Data::U32, a, right.bits()),
        _ => Data::Bool(compute!(Data::U32, left.bits(), right.bits()).bits() == 1),
    })
}
