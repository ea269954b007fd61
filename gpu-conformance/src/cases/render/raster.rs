//! From vertices to pixels: viewports, scissors, topologies, faces and interpolation.

use PrimitiveTopology::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: y_points_up, viewport, viewport_past_the_edges, empty_viewport_and_scissor, scissor,
        faces_and_culling, topologies, strips_restart, wireframe, interpolation);
}

fn canvas(
    gpu: &Gpu,
    size: [u32; 2],
    body: impl FnOnce(&mut RenderPass) -> Result<()>,
) -> Result<Texture> {
    drawn(gpu, (RGBA, size), &Recipe::default().cached(gpu)?, body)
}

/// Counter-clockwise, over the quarter of clip space where x and y are positive.
fn upper_right() -> Triangle {
    Triangle::new([[0.0, 0.0], [3.0, 0.0], [0.0, 3.0]], RED)
}

fn y_points_up(gpu: &Gpu) -> Outcome {
    shows(&canvas(gpu, [8, 4], |pass| upper_right().draw(pass))?, |x, y| {
        only_if(x >= 4 && y < 2, RED)
    })
}

/// An explicit viewport keeps both the direction of y and the winding.
fn viewport(gpu: &Gpu) -> Outcome {
    let mut recipe = Recipe::default();
    recipe.primitive.cull_mode = Some(Face::Back);
    let (pipeline, upper_half) =
        (recipe.build(gpu)?, Triangle::new([[-4.0, 0.0], [4.0, 0.0], [0.0, 4.0]], RED));
    for (triangle, is_front) in [(upper_half, true), (upper_half.reversed(), false)] {
        let target = drawn(gpu, (RGBA, [64, 64]), &pipeline, |pass| {
            pass.set_viewport(8.0, 16.0, 32.0, 24.0, 0.0, 1.0)?;
            triangle.draw(pass)
        })?;
        shows(&target, |x, y| {
            only_if(is_front && (8..40).contains(&x) && (16..28).contains(&y), RED)
        })?;
    }
    Ok(())
}

fn viewport_past_the_edges(gpu: &Gpu) -> Outcome {
    let target = canvas(gpu, [8, 8], |pass| {
        pass.set_viewport(-6.0, -4.0, 18.0, 20.0, 0.0, 1.0)?;
        upper_right().draw(pass)
    })?;
    shows(&target, |x, y| only_if(x >= 3 && y < 6, RED))
}

/// Each draws nothing, and is forgotten when it is replaced.
fn empty_viewport_and_scissor(gpu: &Gpu) -> Outcome {
    let target = canvas(gpu, [4, 2], |pass| {
        for [width, height] in [[0, 2], [4, 0]] {
            pass.set_scissor_rect(0, 0, width, height)?;
            Triangle::cover(RED).draw(pass)?;
        }
        pass.set_scissor_rect(0, 0, 3, 2)?;
        for (y, width, height, color) in
            [(0.0, 0.0, 2.0, RED), (0.0, 4.0, 0.0, RED), (1.0, 4.0, 1.0, GREEN)]
        {
            pass.set_viewport(0.0, y, width, height, 0.0, 1.0)?;
            Triangle::cover(color).draw(pass)?;
        }
        Ok(())
    })?;
    shows(&target, |x, y| only_if(x < 3 && y == 1, GREEN))
}

fn scissor(gpu: &Gpu) -> Outcome {
    let target = canvas(gpu, [8, 8], |pass| {
        pass.set_scissor_rect(1, 2, 5, 3)?;
        Triangle::cover(GREEN).draw(pass)?;
        upper_right().draw(pass)
    })?;
    let inside = |x, y| (1..6).contains(&x) && (2..5).contains(&y);
    shows(&target, |x, y| only_if(inside(x, y), if x >= 4 && y < 4 { RED } else { GREEN }))
}

fn faces_and_culling(gpu: &Gpu) -> Outcome {
    let wgsl = shaded(
        "(@builtin(front_facing) front: bool) -> @location(0) vec4f { return vec4(f32(front), 0, f32(!front), 1); }",
    );
    let (mut recipe, cover) = (Recipe::new(&wgsl, RGBA), Triangle::cover(CLEAR));
    for (front_face, front) in [(FrontFace::Ccw, 0), (FrontFace::Cw, 1)] {
        for cull_mode in [None, Some(Face::Front), Some(Face::Back)] {
            recipe.primitive = PrimitiveState { front_face, cull_mode, ..Default::default() };
            let target = drawn(gpu, (RGBA, [2, 1]), &recipe.build(gpu)?, |pass| {
                cover.draw_at(pass, 0, 0)?;
                cover.reversed().draw_at(pass, 1, 0)
            })?;
            let expected = |x, _| {
                let (face, color) =
                    if x == front { (Face::Front, RED) } else { (Face::Back, BLUE) };
                only_if(cull_mode != Some(face), color)
            };
            gpu.step(format_args!("{front_face:?}, culling {cull_mode:?}"), || {
                shows(&target, expected)
            })?;
        }
    }
    Ok(())
}

/// Draws `points`, which are in pixels of a target of 8x8, and compares it with `art`. That has `#`
/// for a pixel that must be drawn, and `?` for one that may be.
fn outline(
    gpu: &Gpu,
    primitive: PrimitiveState,
    points: &[[f32; 2]],
    draw: impl FnOnce(&mut RenderPass) -> Result<()>,
    art: &str,
) -> Outcome {
    let wgsl = "
        @vertex fn vertex(@location(0) at: vec2f) -> @builtin(position) vec4f {
            return vec4(at.x / 4 - 1, 1 - at.y / 4, 0, 1);
        }
        @fragment fn fragment() -> @location(0) vec4f { return vec4(1, 0, 0, 1); }";
    let attributes = vertex_attributes([(0, VertexFormat::Float32x2)]);
    let recipe =
        Recipe { buffers: &[per_vertex(8, &attributes)], primitive, ..Recipe::new(wgsl, RGBA) };
    let actual = picture(&drawn(gpu, (RGBA, [8, 8]), &recipe.build(gpu)?, |pass| {
        pass.set_vertex_buffer(0, &gpu.buffer_from(points)?)?;
        draw(pass)
    })?)?;
    let marks = art.chars().filter(|it| !it.is_whitespace());
    let expected = marks
        .zip(&actual)
        .map(|(mark, &it)| only_if(mark == '#' || (mark == '?' && it == RED), RED));
    gpu.step(format_args!("{primitive:?}"), || {
        same_picture(8, &actual, &Vec::from_iter(expected), 0.0)
    })
}

/// A line's end pixels are the driver's choice, and so are those that a slanted edge touches.
fn topologies(gpu: &Gpu) -> Outcome {
    let centres = [[1.5, 1.5], [6.5, 1.5], [6.5, 5.5], [2.5, 5.5]];
    let corners = [[1.0, 1.0], [1.0, 5.0], [5.0, 1.0], [5.0, 5.0]];
    for (topology, points, art) in [
        (
            PointList,
            centres,
            "........ .#....#. ........ ........ ........ ..#...#. ........ ........",
        ),
        (
            LineList,
            centres,
            "........ .?####?. ........ ........ ........ ..?###?. ........ ........",
        ),
        (
            LineStrip,
            centres,
            "........ .?####?. ......#. ......#. ......#. ..?###?. ........ ........",
        ),
        (
            TriangleList,
            corners,
            "........ .###?... .##?.... .#?..... .?...... ........ ........ ........",
        ),
        (
            TriangleStrip,
            corners,
            "........ .####... .####... .####... .####... ........ ........ ........",
        ),
    ] {
        // Every other triangle of a strip is wound the other way, and is still a front face.
        let primitive =
            PrimitiveState { topology, cull_mode: Some(Face::Back), ..Default::default() };
        outline(gpu, primitive, &points, |pass| pass.draw(0..4, 0..1), art)?;
    }
    Ok(())
}

fn strips_restart(gpu: &Gpu) -> Outcome {
    let bar = |y: f32| [[1.0, y], [1.0, y + 1.0], [7.0, y], [7.0, y + 1.0]];
    let lines = [1.5, 3.5, 5.5, 6.5]
        .map(|x| [x, 1.5])
        .into_iter()
        .chain([1.5, 3.5, 5.5, 6.5].map(|x| [x, 5.5]));
    let indices = [0, 1, 2, 3, u32::MAX, 4, 5, 6, 7];
    let (long, short) =
        (gpu.buffer_from(&indices)?, gpu.buffer_from(&indices.map(|it| it as u16))?);
    for format in [IndexFormat::Uint16, IndexFormat::Uint32] {
        for (topology, points, row) in [
            (TriangleStrip, [bar(1.0), bar(5.0)].concat(), ".######."),
            (LineStrip, lines.clone().collect(), ".?#?#??."),
        ] {
            let primitive =
                PrimitiveState { topology, strip_index_format: Some(format), ..Default::default() };
            let draw = |pass: &mut RenderPass| {
                match format {
                    IndexFormat::Uint16 => pass.set_index_buffer(&short, format),
                    IndexFormat::Uint32 => pass.set_index_buffer(&long, format),
                }?;
                pass.draw_indexed(0..9, 0, 0..1)
            };
            outline(
                gpu,
                primitive,
                &points,
                draw,
                &format!("........ {row} ........ ........").repeat(2),
            )?;
        }
    }
    Ok(())
}

fn wireframe(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::POLYGON_MODE_LINE)?;
    let primitive = PrimitiveState { polygon_mode: PolygonMode::Line, ..Default::default() };
    let art = "?######? #.....#. #....#.. #...#... #..#.... #.#..... ##...... ?.......";
    outline(
        gpu,
        primitive,
        &[[0.5, 0.5], [7.5, 0.5], [0.5, 7.5]],
        |pass| pass.draw(0..3, 0..1),
        art,
    )
}

/// The second corner has the value 1 and a `w` of 2. A flat value is the first corner's.
fn interpolation(gpu: &Gpu) -> Outcome {
    let wgsl = "
        struct Out {
            @builtin(position) at: vec4f,
            @location(0) correct: f32,
            @location(1) @interpolate(linear) straight: f32,
            @location(2) @interpolate(flat) first: u32,
        }
        @vertex fn vertex(@builtin(vertex_index) index: u32) -> Out {
            let at = array(vec4f(-1, -1, 0, 1), vec4f(6, -2, 0, 2), vec4f(-1, 3, 0, 1))[index];
            return Out(at, f32(index == 1), f32(index == 1), index + 5);
        }
        @fragment fn fragment(it: Out) -> @location(0) vec4f {
            return vec4(it.correct, it.straight, f32(it.first), it.at.x + 10 * it.at.y);
        }";
    let format = TextureFormat::Rgba32Float;
    let target = drawn(gpu, (format, [4, 2]), &gpu.render_pipeline(wgsl, format)?, |it| {
        it.draw(0..3, 0..1)
    })?;
    let expected = paint([4, 2], |x, y| {
        let (x, y) = (f64::from(x) + 0.5, f64::from(y) + 0.5);
        [x / (16.0 - x), x / 8.0, 5.0, x + 10.0 * y]
    });
    same_picture(4, &picture(&target)?, &expected, 1e-3)
}
