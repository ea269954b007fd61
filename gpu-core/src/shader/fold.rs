//! Running a grid of any size inside a launch that the device allows.
//!
//! The folded entry point reads this uniform:
//!
//! ```wgsl
//! struct Grid { groups: vec3u, folded: u32 }
//! ```
//!
//! `groups` holds the true group counts. With `folded == 0` they are also what was launched.
//! Otherwise the launch is any box within the group limit that has at least as many groups, of which
//! there are under 2^32.

use naga::{
    AddressSpace, BinaryOperator as Op, Binding, BuiltIn, Expression, Function, FunctionArgument,
    GlobalVariable, Handle, MemoryDecorations, Module, ResourceBinding, Scalar, Span, Statement,
    StructMember, Type, TypeInner, UniqueArena, VectorSize,
};

use super::rewrite::{Builder, Edit, Value, rewrite};

/// Makes the module's one entry point, a compute shader, take its grid from a uniform at `binding`.
pub(crate) fn fold(module: &mut Module, binding: ResourceBinding) {
    let mut add_type = |name: Option<&str>, inner| {
        let name = name.map(str::to_owned);
        module.types.insert(Type { name, inner }, Span::UNDEFINED)
    };
    let word = add_type(None, TypeInner::Scalar(Scalar::U32));
    let triple = add_type(None, Scalar::U32.to_inner_vector(VectorSize::Tri));
    let members = [("groups", triple, 0), ("folded", word, 12)].map(|(name, ty, offset)| {
        StructMember { name: Some(name.to_owned()), ty, binding: None, offset }
    });
    let ty = add_type(Some("Grid"), TypeInner::Struct { members: members.into(), span: 16 });
    let grid = GlobalVariable {
        name: Some("grid".to_owned()),
        space: AddressSpace::Uniform,
        binding: Some(binding),
        ty,
        init: None,
        memory_decorations: MemoryDecorations::empty(),
    };
    let grid = module.global_variables.append(grid, Span::UNDEFINED);

    let entry = &mut module.entry_points[0];
    let inputs = [BuiltIn::WorkGroupId, BuiltIn::NumWorkGroups, BuiltIn::LocalInvocationId]
        .map(|built_in| Input::require(&mut entry.function, &module.types, built_in, triple));
    let mut fold = Fold {
        function: &entry.function,
        types: &module.types,
        workgroup_size: entry.workgroup_size,
        triple,
        grid,
        inputs,
    };
    entry.function = rewrite(&entry.function, &mut fold);
}

/// Where an entry point receives a built-in value.
#[derive(Clone, Copy)]
struct Input {
    argument: u32,
    member: Option<u32>,
}

impl Input {
    /// Finds `built_in`, which may appear only once, or else adds an argument for it.
    fn require(
        function: &mut Function,
        types: &UniqueArena<Type>,
        built_in: BuiltIn,
        ty: Handle<Type>,
    ) -> Self {
        let binding = Some(Binding::BuiltIn(built_in));
        for (argument, declared) in (0..).zip(&function.arguments) {
            if declared.binding == binding {
                return Self { argument, member: None };
            }
            if let TypeInner::Struct { members, .. } = &types[declared.ty].inner
                && let Some(member) = members.iter().position(|member| member.binding == binding)
            {
                return Self { argument, member: Some(member as u32) };
            }
        }
        let argument = function.arguments.len() as u32;
        function.arguments.push(FunctionArgument { name: None, ty, binding });
        Self { argument, member: None }
    }

    fn read(self, out: &mut Builder<'_>) -> Value {
        let argument = out.add(Expression::FunctionArgument(self.argument));
        self.member.map_or(argument, |member| out.member(argument, member))
    }
}

struct Fold<'a> {
    function: &'a Function,
    types: &'a UniqueArena<Type>,
    workgroup_size: [u32; 3],
    triple: Handle<Type>,
    grid: Handle<GlobalVariable>,
    /// The launched group's id, the launched counts, and the local id.
    inputs: [Input; 3],
}

impl Fold<'_> {
    fn compose(&self, out: &mut Builder<'_>, components: [Value; 3]) -> Value {
        out.add(Expression::Compose { ty: self.triple, components: components.into() })
    }

    /// Stores the true id of a launched group in `variable`. A surplus group returns here.
    ///
    /// Every thread pays for this, and a division costs as much as a light kernel's whole body. So a
    /// grid of one row takes none.
    fn unfold(&self, out: &mut Builder<'_>, [id, launched, groups]: [Value; 3], variable: Value) {
        let [id, launched, groups] = [id, launched, groups].map(|triple| axes(out, triple));
        let row = mul_add(out, id[2], launched[1], id[1]);
        let number = mul_add(out, row, launched[0], id[0]);
        let layer = out.binary(groups[0], Op::Multiply, groups[1]);
        let total = out.binary(layer, Op::Multiply, groups[2]);
        let is_past = out.binary(number, Op::GreaterEqual, total);
        let has_wrapped = wraps(out, row, launched[0], id[0]);
        let surplus = out.binary(is_past, Op::LogicalOr, has_wrapped);
        out.when(surplus, |out| out.push(Statement::Return { value: None }));

        let zero = out.u32(0);
        let in_first_row = self.compose(out, [number, zero, zero]);
        out.store(variable, in_first_row);
        let is_further = out.binary(number, Op::GreaterEqual, groups[0]);
        out.when(is_further, |out| {
            let row = out.binary(number, Op::Divide, groups[0]);
            let x = out.binary(number, Op::Modulo, groups[0]);
            let y = out.binary(row, Op::Modulo, groups[1]);
            let z = out.binary(row, Op::Divide, groups[1]);
            let group = self.compose(out, [x, y, z]);
            out.store(variable, group);
        });
    }
}

impl Edit for Fold<'_> {
    fn prologue(&mut self, out: &mut Builder<'_>) {
        let [launched_id, launched, local] = self.inputs.map(|input| input.read(out));
        let grid = out.add(Expression::GlobalVariable(self.grid));
        let [groups, folded] = [0, 1].map(|index| {
            let pointer = out.member(grid, index);
            out.load(pointer)
        });

        let variable = out.variable("group", self.triple);
        out.store(variable, launched_id);
        let zero = out.u32(0);
        let folded = out.binary(folded, Op::NotEqual, zero);
        out.when(folded, |out| self.unfold(out, [launched_id, launched, groups], variable));
        let group = out.load(variable);
        let (group_axes, local) = (axes(out, group), axes(out, local));
        let global = [0, 1, 2].map(|axis| {
            let size = out.u32(self.workgroup_size[axis]);
            saturating_mul_add(out, group_axes[axis], size, local[axis])
        });
        let global = self.compose(out, global);

        let rebuilt = |binding: &Option<Binding>, given| match binding {
            Some(Binding::BuiltIn(BuiltIn::WorkGroupId)) => group,
            Some(Binding::BuiltIn(BuiltIn::NumWorkGroups)) => groups,
            Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId)) => global,
            _ => given,
        };
        for (old, expression) in self.function.expressions.iter() {
            let &Expression::FunctionArgument(index) = expression else { continue };
            let argument = &self.function.arguments[index as usize];
            let given = out.add(expression.clone());
            let new = match &self.types[argument.ty].inner {
                TypeInner::Struct { members, .. } => {
                    out.map_members(given, argument.ty, members.len(), |_, index, member| {
                        rebuilt(&members[index].binding, member)
                    })
                }
                _ => rebuilt(&argument.binding, given),
            };
            out.replace(old, new);
        }
    }
}

fn axes(out: &mut Builder<'_>, triple: Value) -> [Value; 3] {
    [0, 1, 2].map(|axis| out.member(triple, axis))
}

fn mul_add(out: &mut Builder<'_>, a: Value, b: Value, c: Value) -> Value {
    let product = out.binary(a, Op::Multiply, b);
    out.binary(product, Op::Add, c)
}

/// Whether `a * b + c` passes `u32::MAX`, where `b` and `c` have 16 bits.
fn wraps(out: &mut Builder<'_>, a: Value, b: Value, c: Value) -> Value {
    let (half, mask) = (out.u32(16), out.u32(0xffff));
    let (low, high) = (out.binary(a, Op::And, mask), out.binary(a, Op::ShiftRight, half));
    let low = mul_add(out, low, b, c);
    let carry = out.binary(low, Op::ShiftRight, half);
    let high = mul_add(out, high, b, carry);
    out.binary(high, Op::Greater, mask)
}

/// `a * b + c`, or `u32::MAX` if that is more. `b` is not zero.
fn saturating_mul_add(out: &mut Builder<'_>, a: Value, b: Value, c: Value) -> Value {
    let max = out.u32(u32::MAX);
    let room = out.binary(max, Op::Subtract, c);
    let largest = out.binary(room, Op::Divide, b);
    let fits = out.binary(a, Op::LessEqual, largest);
    let sum = mul_add(out, a, b, c);
    out.add(Expression::Select { condition: fits, accept: sum, reject: max })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{
        super::{
            guard::guard,
            interpreter::{Data, assert_valid, parse, run},
        },
        *,
    };

    const SIZE: [u32; 3] = [64, 3, 1];
    const LOCAL: [u32; 3] = [63, 1, 0];

    const SIGNATURES: [(&str, &str); 2] = [
        (
            "@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u",
            "id, group, groups",
        ),
        ("ids: Ids, @builtin(num_workgroups) groups: vec3u", "ids.id, ids.group, groups"),
    ];

    /// The global id, group id and counts that a launched group sees; zeros if it returns at once.
    fn seen(
        signature: usize,
        groups: [u32; 3],
        folded: bool,
        launched: [u32; 3],
        id: [u32; 3],
    ) -> Data {
        let (arguments, values) = SIGNATURES[signature];
        let source = format!(
            "struct Ids {{ @builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u, @builtin(global_invocation_id) id: vec3u }}
             var<private> out: array<vec3u, 3>;
             @compute @workgroup_size(64, 3) fn main({arguments}) {{ out = array({values}); }}"
        );
        let mut module = parse(&source).unwrap();
        fold(&mut module, ResourceBinding { group: 3, binding: 0 });
        assert_eq!(guard(&mut module, &source), []);
        assert_valid(&module);
        let grid = Data::Parts(vec![Data::words(groups), Data::U32(folded.into())]);
        run(&module, &[("grid", grid)], |built_in| {
            Data::words(match built_in {
                BuiltIn::WorkGroupId => id,
                BuiltIn::NumWorkGroups => launched,
                BuiltIn::LocalInvocationId => LOCAL,
                _ => [7; 3],
            })
        })
        .unwrap()
    }

    fn expected(group: [u32; 3], groups: [u32; 3]) -> Data {
        let global = [0, 1, 2]
            .map(|axis| group[axis].saturating_mul(SIZE[axis]).saturating_add(LOCAL[axis]));
        Data::Parts([global, group, groups].map(Data::words).into())
    }

    #[test]
    fn an_unfolded_launch_keeps_its_ids() {
        for signature in 0..2 {
            assert_eq!(
                seen(signature, [5, 6, 7], false, [5, 6, 7], [4, 2, 6]),
                expected([4, 2, 6], [5, 6, 7])
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn launched_groups_are_numbered_without_overflow(
            signature in 0..2usize,
            groups in prop::sample::select(vec![[u32::MAX, 1, 1], [1, u32::MAX, 1], [1, 1, u32::MAX], [65_537, 257, 255], [70_000, 3, 2]]),
            launched in prop::sample::select(vec![[65_535, 65_535, 2], [1_626, 1_626, 1_626], [65_535, 65_535, 65_535]]),
            near in prop_oneof![0..1u64 << 20, 0..1u64 << 33, (1u64 << 32) - 4..(1 << 32) + 4, 419_998..420_002u64, any::<u64>()],
        ) {
            let split = |number: u64, [x, y, _]: [u32; 3]| {
                let (x, y) = (u64::from(x), u64::from(y));
                [number % x, number / x % y, number / x / y].map(|axis| axis as u32)
            };
            let total = |counts: [u32; 3]| counts.map(u64::from).iter().product::<u64>();
            let number = near % total(launched);
            let wanted = if number < total(groups) { expected(split(number, groups), groups) } else { Data::Parts(vec![Data::words([0; 3]); 3]) };
            prop_assert_eq!(seen(signature, groups, true, launched, split(number, launched)), wanted);
        }
    }
}
