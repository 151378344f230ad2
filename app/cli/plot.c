#include "cli/plot.h"

#include "core/error.h"
#include "text/font.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1200, HEIGHT = 720, LEFT = 80, RIGHT = WIDTH - 36, TOP = 110, BOTTOM = HEIGHT - 72 };
enum { TITLE_PX = 22, TEXT_PX = 15, MOST_TICKS = 10 };
enum { INK = 0x202428, FAINT_INK = 0x60666c, GRID = 0xe2e5e8 };

struct cli_plot {
    cli_axis x, y;
    font *title, *text;
    uint8_t pixels[HEIGHT][WIDTH][3];
};

static void blend(cli_plot *p, int x, int y, uint32_t colour, double coverage)
{
    if (x < 0 || x >= WIDTH || y < 0 || y >= HEIGHT)
        return;
    for (int c = 0; c < 3; c++) {
        uint8_t *channel = &p->pixels[y][x][c];
        *channel =
            (uint8_t)lround(*channel + coverage * ((int)(colour >> (16 - 8 * c) & 255) - *channel));
    }
}

/* `align` is the share of the text that lies left of `at`, which is at the text's half height. */
static void write_text(cli_plot *p, font *f, cli_point at, double align, const char *text,
                       uint32_t colour)
{
    const font_cell cell = font_cell_of(f);
    const int top = (int)lround(at.y - cell.height / 2.0);
    uint8_t coverage[4 * TITLE_PX * TITLE_PX];
    for (int left = (int)lround(at.x - align * cell.width * utf8_length(text)); *text;
         left += cell.width) {
        font_draw(f, utf8_next(&text), coverage);
        for (int i = 0; i < cell.width * cell.height; i++)
            blend(p, left + i % cell.width, top + i / cell.width, colour, coverage[i] / 255.0);
    }
}

static cli_point to_pixels(const cli_plot *p, cli_point at)
{
    return (cli_point){LEFT + (RIGHT - LEFT) * (at.x - p->x.low) / (p->x.high - p->x.low),
                       BOTTOM + (TOP - BOTTOM) * (at.y - p->y.low) / (p->y.high - p->y.low)};
}

/* Each pixel is covered by how near it is to the line, which smooths the edges. */
void cli_plot_line(cli_plot *p, cli_point from, cli_point to, double width_px, uint32_t colour)
{
    const cli_point a = to_pixels(p, from), b = to_pixels(p, to);
    const double dx = b.x - a.x, dy = b.y - a.y, reach = width_px / 2 + 0.5;
    const int left = (int)fmax(LEFT, fmin(a.x, b.x) - reach);
    const int right = (int)fmin(RIGHT, fmax(a.x, b.x) + reach);
    const int top = (int)fmax(TOP, fmin(a.y, b.y) - reach);
    const int bottom = (int)fmin(BOTTOM, fmax(a.y, b.y) + reach);
    for (int y = top; y <= bottom; y++)
        for (int x = left; x <= right; x++) {
            const double along = ((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy + 1e-12);
            const double t = fmin(1, fmax(0, along));
            const double coverage = reach - hypot(x - a.x - t * dx, y - a.y - t * dy);
            if (coverage > 0)
                blend(p, x, y, colour, fmin(1, coverage));
        }
}

void cli_plot_label(cli_plot *p, cli_point below, const char *text)
{
    const cli_point at = to_pixels(p, below);
    write_text(p, p->text, (cli_point){at.x, at.y - TEXT_PX - 3}, 0.5, text, INK);
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(cli_axis axis)
{
    const double least = (axis.high - axis.low) / MOST_TICKS, ten = pow(10, floor(log10(least)));
    return ten * (least <= ten ? 1 : least <= 2 * ten ? 2 : least <= 5 * ten ? 5 : 10);
}

static void draw_ticks(cli_plot *p, bool upright)
{
    const cli_axis axis = upright ? p->y : p->x;
    const double step = tick_step(axis);
    for (int tick = (int)ceil(axis.low / step); tick * step <= axis.high; tick++) {
        const double value = tick * step;
        const cli_point start = {upright ? p->x.low : value, upright ? value : p->y.low};
        const cli_point end = {upright ? p->x.high : value, upright ? value : p->y.high};
        cli_plot_line(p, start, end, 1, GRID);
        const cli_point at = to_pixels(p, start);
        char text[32];
        snprintf(text, sizeof text, "%g", value);
        write_text(p, p->text, upright ? (cli_point){at.x - 8, at.y} : (cli_point){at.x, at.y + 18},
                   upright ? 1 : 0.5, text, FAINT_INK);
    }
}

static void draw_frame(cli_plot *p, const char *title, const char *subtitle)
{
    memset(p->pixels, 255, sizeof p->pixels);
    write_text(p, p->title, (cli_point){LEFT, 30}, 0, title, INK);
    write_text(p, p->text, (cli_point){LEFT, 60}, 0, subtitle, FAINT_INK);
    write_text(p, p->text, (cli_point){LEFT - 8, TOP - 22}, 1, p->y.label, INK);
    write_text(p, p->text, (cli_point){(LEFT + RIGHT) / 2.0, BOTTOM + 46}, 0.5, p->x.label, INK);
    draw_ticks(p, false);
    draw_ticks(p, true);
    const cli_point origin = {p->x.low, p->y.low};
    cli_plot_line(p, origin, (cli_point){p->x.high, p->y.low}, 1, FAINT_INK);
    cli_plot_line(p, origin, (cli_point){p->x.low, p->y.high}, 1, FAINT_INK);
}

fv_status cli_plot_create(const char *title, const char *subtitle, cli_axis x, cli_axis y,
                          cli_plot **out, fv_error *e)
{
    cli_plot *p = calloc(1, sizeof *p);
    fv_status status = p ? font_create(TITLE_PX, &p->title, e) : fv_fail_memory(e);
    if (status == FV_OK)
        status = font_create(TEXT_PX, &p->text, e);
    if (status == FV_OK) {
        p->x = x;
        p->y = y;
        draw_frame(p, title, subtitle);
    } else {
        cli_plot_destroy(p);
    }
    *out = status == FV_OK ? p : NULL;
    return status;
}

void cli_plot_destroy(cli_plot *p)
{
    if (!p)
        return;
    font_destroy(p->title);
    font_destroy(p->text);
    free(p);
}

fv_status cli_plot_write(const cli_plot *p, const char *path, fv_error *e)
{
    return fv_png_write(path, (const uint8_t *)p->pixels, WIDTH, HEIGHT, 3, e);
}
