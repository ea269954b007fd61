// Checks the arguments of indirect commands, one for each invocation, and writes the arguments that
// the GPU really uses. verdicts.rs has the same record and the same constants.

struct Record {
    // Written here. The first two are the uniform of a folded grid. For a draw that is skipped, the
    // first holds the start, the length and the limit of the range at fault.
    groups: vec3u,
    folded: u32,
    arguments: array<u32, 5>,
    verdict: u32,
    // Written by the host.
    source_word: u32,
    rule: u32,
    parameters: vec4u,
}

const RULE_THREADS = 1u;
const RULE_DRAW = 2u;
const RULE_DRAW_INDEXED = 3u;

const ACCEPTED = 0u;
const TOO_MANY_WORKGROUPS = 1u;
const GRID_TOO_LARGE = 2u;
const ELEMENTS_OUT_OF_BOUNDS = 3u;
const INSTANCES_OUT_OF_BOUNDS = 4u;
const FIRST_INSTANCE = 5u;

const MAX_U32 = 0xffffffffu;
// The group count that every adapter allows on an axis.
const AXIS = 65535u;

override GROUP_LIMIT: u32;
// Records are this far apart, so that each can be bound as a uniform.
override SPACING: u32;

@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> records: array<Record>;

fn div_ceil(n: u32, d: u32) -> u32 {
    return n / d + u32(n % d != 0u);
}

// Whether a range's start and length keep it within its limit.
fn fits(range: vec3u) -> bool {
    return range.x <= range.z && range.y <= range.z - range.x;
}

fn check_draw(given: Record) -> Record {
    var record = given;
    let at = record.source_word;
    // The first instance comes last, after the base vertex that only an indexed draw has.
    let last = source[at + 3u + u32(record.rule == RULE_DRAW_INDEXED)];
    let elements = vec3(source[at + 2u], source[at], record.parameters.x);
    let instances = vec3(last, source[at + 1u], record.parameters.y);

    record.arguments = array<u32, 5>();
    record.groups = instances;
    if !fits(elements) {
        record.verdict = ELEMENTS_OUT_OF_BOUNDS;
        record.groups = elements;
    } else if last != 0u && record.parameters.z == 0u {
        record.verdict = FIRST_INSTANCE;
    } else if !fits(instances) {
        record.verdict = INSTANCES_OUT_OF_BOUNDS;
    } else {
        record.verdict = ACCEPTED;
        record.arguments = array(elements.y, instances.y, elements.x, source[at + 3u], last);
    }
    return record;
}

fn check_dispatch(given: Record) -> Record {
    var record = given;
    let at = record.source_word;
    var groups = vec3(source[at], source[at + 1u], source[at + 2u]);
    if record.rule == RULE_THREADS {
        let size = record.parameters;
        groups = vec3(div_ceil(groups.x, size.x), div_ceil(groups.y, size.y), div_ceil(groups.z, size.z));
    }

    var launch = vec3u();
    record.folded = 0u;
    record.verdict = ACCEPTED;
    if all(groups <= vec3(GROUP_LIMIT)) {
        launch = groups;
    } else if record.rule != RULE_THREADS {
        record.verdict = TOO_MANY_WORKGROUPS;
    } else if all(groups != vec3u()) {
        if groups.y > MAX_U32 / groups.x || groups.z > MAX_U32 / (groups.x * groups.y) {
            record.verdict = GRID_TOO_LARGE;
        } else {
            let total = groups.x * groups.y * groups.z;
            let z = div_ceil(total, AXIS * AXIS);
            let y = div_ceil(total, AXIS * z);
            launch = vec3(div_ceil(total, y * z), y, z);
            record.folded = 1u;
        }
    }
    record.groups = groups;
    record.arguments = array(launch.x, launch.y, launch.z, 0u, 0u);
    return record;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = id.x * SPACING;
    if index >= arrayLength(&records) { return; }
    let record = records[index];
    if record.rule >= RULE_DRAW {
        records[index] = check_draw(record);
    } else {
        records[index] = check_dispatch(record);
    }
}
