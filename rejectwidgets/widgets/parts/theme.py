"""One palette and one style sheet for every view, in the light and the dark theme."""

# Six of Okabe and Ito's colours. Each of the rest was picked to lie far from all others, also in
# simulations of the three kinds of colour blindness, and to show on the dark theme.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#996644",
    "#AA77FF", "#99BB88", "#00DDEE", "#DDAABB", "#CCCC66", "#AA22FF",
)  # fmt: skip
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE[:6]
GREY = "#888888"  # rejections and guide lines; it shows on white and on black


def class_colour(index: int) -> str:
    """Return a class's colour. Past the palette's end they repeat, so name the class as well."""
    return PALETTE[index % len(PALETTE)]


_PAINTS = "\n".join(
    f".rw-paints button:nth-child({len(PALETTE)}n + {k}) {{ --rw-paint: {colour}; }}"
    for k, colour in enumerate(PALETTE, 1)
)
STYLE = f"""<style>
.rw {{ --rw-text: var(--jp-ui-font-color1, #222); --rw-soft: var(--jp-ui-font-color2, #666);
  --rw-line: var(--jp-border-color2, #ddd); --rw-paper: var(--jp-layout-color1, #fff);
  color: var(--rw-text); min-width: 0;
  container-type: inline-size; }}
.rw.widget-box, .rw .widget-box {{ overflow: visible; }}
.rw .widget-html, .rw .widget-html-content {{ line-height: 1.35; min-width: 0; }}
.rw .widget-html-content {{ overflow-wrap: anywhere; }}
.rw .widget-label {{ text-overflow: clip; }}
.rw .widget-dropdown > select {{ min-width: 0; text-overflow: ellipsis;
  /* ipywidgets' own arrow is black in the dark theme too */
  background: conic-gradient(at 50% 100%, var(--rw-soft) 35deg, #0000 0 325deg, var(--rw-soft) 0)
    no-repeat right 6px center / 10px 6px var(--rw-paper); }}
.rw .rw-row {{ flex-flow: row wrap; align-items: center; column-gap: 8px; }}
.rw .rw-note {{ color: var(--rw-soft); font-size: 12px; }}
.rw .rw-warning, .rw .rw-error, .rw .rw-empty {{ padding: 3px 8px; border-left: 4px solid; }}
.rw .rw-warning {{ border-color: {ORANGE}; background: {ORANGE}22; }}
.rw .rw-error {{ border-color: {RED}; background: {RED}22; }}
.rw .rw-empty {{ border-color: {SKY}; background: {SKY}22; padding: 10px; }}
.rw .rw-key {{ margin-right: 10px; font-size: 12px; display: inline-block; }}
.rw .rw-scroll, .rw .widget-box.rw-scroll {{ overflow: auto; max-width: 100%; }}
.rw table {{ border-collapse: collapse; font-size: 12px; font-variant-numeric: tabular-nums; }}
.rw th, .rw td {{ padding: 2px 8px; text-align: right; border-bottom: 1px solid var(--rw-line);
  white-space: nowrap; }}
.rw th {{ font-weight: 600; }}
.rw .rw-name {{ display: inline-block; max-width: 160px; overflow: hidden; white-space: nowrap;
  text-overflow: ellipsis; vertical-align: bottom; }}
.rw .bqplot svg .tick text {{ font-size: 11px; }}
.rw .bqplot svg .axis path.domain {{ display: none; }}
.rw .bqplot svg text.axislabel {{ font-size: 12px; fill: var(--rw-text); }}
.rw .bqplot svg .axis .tick line {{ stroke: {GREY}; stroke-opacity: 0.25; }}
.rw .bqplot svg rect.plotarea_background {{ fill: transparent; }}
.rw .bqplot svg .object_grp text {{ fill: var(--rw-text) !important; pointer-events: none;
  stroke: var(--rw-paper); stroke-width: 3px; paint-order: stroke; }}
.rw :is(select, input, button, [tabindex]):focus-visible {{ outline-offset: -2px;
  outline: 2px solid var(--rw-text) !important; }}
.rw [role=slider] {{ animation: rw-slider-shown 1ms; }}
@keyframes rw-slider-shown {{ }}
.rw .rw-row.rw-traces {{ align-items: start; }}
.rw .rw-traces .rw-chart-key {{ margin: 0; }}
.rw .rw-traces .rw-key {{ margin-right: 7px; font-size: 11px; }}
.rw .rw-titled {{ font-size: 12px; font-weight: 600; cursor: help; }}
.rw .rw-race {{ height: 119px; margin-top: 2px; font-size: 12px; }}
.rw .rw-race div {{ display: flex; gap: 6px; margin-bottom: 1px; padding: 0 3px; }}
.rw .rw-race span {{ flex: 1; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }}
.rw .rw-stage-words .rw-note {{ height: 26px; line-height: 13px; overflow: hidden;
  align-content: end; }}  /* of one height, so that no change of it moves the picture */
.rw-Workbench .rw-panes:not(.rw-several) .rw-regions {{ height: 400px; }}
.rw .rw-row > button.rw-disclosure {{ align-self: center; }}
.rw .rw-progress {{ display: flex; gap: 3px; }}
.rw .rw-progress div {{ flex: 1; height: 5px; }}
.rw :is(.rw-grid, .rw-confusion) th[scope=row] {{ position: sticky; left: 0; z-index: 1;
  background: var(--rw-paper); }}
.rw .rw-upright {{ writing-mode: vertical-rl; transform: rotate(180deg); white-space: nowrap; }}
.rw :is(.rw-grid, .rw-confusion) th[scope=col] {{ vertical-align: bottom; }}
.rw .rw-grid :is(th, td) {{ border: none; padding: 0 4px; }}
.rw input {{ text-overflow: ellipsis; }}
.rw .rw-grid td:has(input) {{ padding: 1px; }}
.rw .rw-grid input {{ box-sizing: border-box; min-width: 100%; padding: 3px; text-align: right;
  width: max(64px, var(--rw-length) * 1ch + 10px); font: inherit; color: inherit;
  background: var(--rw-paper); border: 1px solid {GREY}; }}
.rw .rw-grid.rw-dense input {{ width: max(24px, var(--rw-length) * 1ch + 10px); padding: 1px 3px; }}
.rw .rw-grid input:disabled {{ background: {GREY}33; }}
.rw .rw-grid input.rw-edited {{ border: 1px dashed {RED}; background: {ORANGE}33; }}
.rw .rw-grid, .rw .rw-confusion {{ max-height: 540px; }}
.rw th.rw-axis {{ text-align: left; }}
.rw .rw-dense th, .rw .rw-dense td {{ padding: 1px 4px; }}
.rw .rw-totals {{ width: 100%; margin-top: 6px; }}
.rw .rw-totals * {{ border: none; }}
.rw .rw-totals tr:first-child {{ font-weight: 700; }}
.rw .rw-ranges :is(th, td) {{ white-space: normal; overflow-wrap: normal; padding-inline: 4px; }}
.rw .rw-ranges th {{ vertical-align: bottom; }}
.rw .rw-ranges th:first-child {{ text-align: left; }}
.rw-CostEditor .bqplot .object_grp {{ cursor: pointer; }}
.rw .rw-bar {{ width: 100%; }}
.rw .rw-bar div {{ height: 10px; }}
.rw button.rw-disclosure {{ align-self: flex-start; flex: none; height: 24px; line-height: 24px;
  margin: 0 2px; padding: 0 4px 0 0; color: var(--rw-text) !important;
  background: none !important; box-shadow: none !important; }}
.rw button.rw-disclosure:hover {{ text-decoration: underline; }}
.rw .rw-disclosure::before {{ content: ""; display: inline-block; margin: 0 3px 0 2px;
  border: 4px solid #0000; border-left: 6px solid var(--rw-soft); transform-origin: 30% 50%; }}
.rw .rw-disclosure.mod-active::before {{ transform: rotate(90deg); }}
.rw .bqplot.figure {{ animation: rw-figure-shown 1ms; }}
@keyframes rw-figure-shown {{ }}
.rw .rw-figure-menu {{ text-align: right; font-size: 12px; margin-right: 4px; }}
.rw summary {{ cursor: pointer; }}
.rw .rw-figure-menu summary {{ width: fit-content; margin-left: auto; }}
.rw .rw-figure-menu button {{ display: inline-block; margin-left: 4px; }}
.rw .rw-figure-menu select {{ max-width: 60%; height: 26px; color: inherit;
  background: var(--rw-paper); border: 1px solid {GREY}; }}
.rw .rw-answer {{ font-size: 15px; font-weight: 600; margin: 2px 0; }}
.rw .rw-heading {{ font-weight: 600; margin-top: 6px; }}
.rw a.rw-link {{ color: var(--jp-content-link-color, {BLUE}); text-decoration: underline; }}
.rw pre.rw-code {{ user-select: all; overflow: auto; margin: 4px 0; padding: 8px; line-height: 1.35;
  background: {GREY}22; font: 12px/1.4 var(--jp-code-font-family, monospace); }}
.rw .rw-chart-key {{ margin: 0 0 2px 24px; }}
.rw .rw-models .rw-name {{ max-width: 150px; }}
.rw .rw-cell {{ display: inline-block; width: 25%; max-width: 80px; white-space: nowrap;
  text-align: right; }}
.rw .rw-seen figure {{ display: inline-block; max-width: 100%; margin: 0 8px 4px 0;
  vertical-align: top; }}
.rw .rw-seen figure img {{ display: block; max-width: 100%; max-height: min(60vh, 480px);
  min-width: 160px; object-fit: contain; object-position: left; background: #fff; }}
.rw .rw-text {{ white-space: pre-wrap; overflow-wrap: anywhere; max-width: 80ch; max-height: 60vh;
  overflow-y: auto; margin-bottom: 10px; font-size: 14px; line-height: 1.45; }}
.rw .rw-seen pre {{ white-space: pre-wrap; }}
.rw .rw-seen .jp-OutputPrompt {{ display: none; }}
.rw .rw-fields {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(140px, 1fr));
  gap: 8px 16px; margin: 4px 0; }}
.rw .rw-fields :is(dt, dd) {{ margin: 0; padding: 0; float: none; width: auto; font-weight: 400; }}
.rw .rw-fields dd {{ font-size: 15px; white-space: pre-wrap; }}
.rw .rw-selected > .rw-seen {{ flex: 1 1 300px; min-width: 0; max-width: max-content;
  align-self: flex-start; }}
.rw .rw-tiles {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(112px, 1fr));
  gap: 6px; font-size: 12px; }}
.rw .rw-tiles > * {{ position: relative; min-width: 0; }}
.rw .widget-box.rw-tiles .rw-seen {{ height: 112px; overflow: hidden; }}
.rw .rw-tiles .rw-seen :is(figure, img) {{ display: block; margin: 0; min-width: 0; width: 100%;
  height: 108px; object-fit: contain; object-position: center; background: none; }}
.rw .rw-tiles .widget-html {{ margin: 0 2px; font-size: 12px; }}
.rw .rw-tiles .rw-name {{ max-width: 100%; }}
.rw .rw-tiles > * > button {{ position: static; height: 20px; line-height: 20px; font-size: 12px; }}
.rw .rw-tiles > * > button::after {{ content: ""; position: absolute; inset: 0; }}
.rw .rw-labels button {{ flex: 1 1 auto; height: 38px; min-width: 90px; font-size: 15px; }}
.rw .widget-text.rw-press::before {{ align-self: center; margin-right: 4px; line-height: 1.3; }}
.rw .rw-press::before {{ margin-right: 8px; padding: 0 4px; font-size: 11px; border-radius: 3px;
  border: 1px solid {GREY}; }}
.rw-waiting .rw-press {{ opacity: 0.6; transition: opacity 0s 0.3s; }}
.rw-Review:focus {{ outline: none; }}
.rw-Review:not(:focus-within) .rw-press::before {{ visibility: hidden; }}
.rw .rw-chosen {{ font-weight: 700; }}
.rw-Workbench .rw :is(.rw-WarningList, .rw-Undo) {{ display: none; }}
.rw .rw-adopt {{ padding: 0; }}
.rw .rw-percent .widget-label {{ min-width: 120px; text-align: left; }}
.rw .rw-ticks .widget-checkbox {{ height: 20px; margin: 0 2px; font-size: 12px; }}
.rw .rw-picks {{ flex: none; max-width: 200px; padding-top: 20px; }}
.rw .rw-picks button {{ height: 18px; line-height: 18px; margin: 1px 0; font-size: 12px; }}
.rw .rw-cases {{ margin: 0; flex: 1 1 0; }}
.rw-Cases .widget-html:has(> .widget-html-content:empty) {{ margin: 0; }}
.rw .rw-cases tr {{ height: 20px; }}
.rw .rw-cases th, .rw .rw-cases td {{ padding: 0 8px; }}
.rw .rw-groups .rw-scroll {{ max-height: 330px; }}
.rw .rw-groups :is(th, td) {{ padding-inline: 4px; }}
.rw .rw-groups + * {{ contain: inline-size; }}  /* the table alone sets their width */
.rw .rw-groups th {{ white-space: normal; overflow-wrap: normal; min-width: 76px; }}
.rw .rw-groups th:nth-child(2) {{ min-width: 0; }}
.rw .rw-groups th[scope=col] {{ position: sticky; top: 0; background: var(--rw-paper);
  vertical-align: bottom; }}
.rw .rw-groups th + th {{ width: 0; }}  /* a figure's name wraps before a group's does */
.rw .widget-tab > .lm-TabBar .lm-TabBar-tab {{ flex: 1 0 auto !important; max-width: 130px;
  min-width: 0; padding: 0 6px; }}
.rw .widget-tab > .lm-TabBar .lm-TabBar-content {{ flex-wrap: wrap; }}
.rw.rw-Undo {{ container-type: normal; flex: none; margin: 0; }}
.rw-Workbench > * > .rw-Undo {{ align-self: flex-end; }}
.rw-Workbench > * > .rw-Undo button {{ height: 24px; line-height: 24px; margin-block: 1px; }}
@container (min-width: 620px) {{
  .rw-Workbench > * > .rw.rw-Undo {{ margin-bottom: -26px; z-index: 3; }}
  .rw-Workbench > * > .widget-tab > .lm-TabBar {{ margin-right: 130px; }} }}
.rw .rw-regions {{ height: clamp(290px, 56cqw, 440px); max-width: 860px; }}
.rw .rw-stage {{ position: relative; }}
.rw .widget-box.rw-panes {{ display: grid; grid-template-columns: 100%; }}
.rw .widget-box.rw-several {{ grid-template-columns: repeat(auto-fit, minmax(290px, 1fr)); }}
.rw .rw-several .rw-regions {{ height: 280px; }}
.rw .rw-regions .bqplot svg text.mainheading {{ font: 600 13px var(--jp-ui-font-family, sans-serif);
  fill: var(--rw-text); translate: 0 -4px; }}
.rw .rw-several .rw-chips {{ margin: 0 12px 6px 54px; }}
.rw .rw-chips button {{ height: 22px; line-height: 22px; padding: 0 7px; font-size: 12px; }}
.rw :is(.rw-chips, .rw-paints, .rw-modes) button.mod-active {{ color: var(--rw-paper);
  background: var(--rw-text); }}
.rw .rw-paints button:not(:last-child)::before {{ content: "● "; color: var(--rw-paint); }}
{_PAINTS}
.rw .widget-box.rw-card {{ position: absolute; z-index: 3; top: 10px; right: 16px; overflow: auto;
  max-width: min(48%, 330px); max-height: calc(100% - 12px); padding: 0 4px 4px;
  background: var(--rw-paper); border: 1px solid {GREY}; box-shadow: 0 1px 6px #0004; }}
.rw .rw-card > * {{ flex: none; }}
.rw .rw-card > button {{ position: absolute; top: 2px; right: 0; height: 22px; line-height: 22px; }}
.rw .rw-card .rw-heading {{ margin-right: 60px; }}
.rw .rw-card :is(th, td) {{ padding-inline: 3px; }}
.rw .rw-card :is(th, td:not(:last-child)) {{ white-space: normal; overflow-wrap: normal; }}
.rw .rw-card .rw-name {{ width: max-content; max-width: 110px; white-space: normal;
  overflow-wrap: anywhere; }}
.rw .rw-several + .widget-box.rw-card.rw-left {{ right: auto; left: 10px; }}
@container (max-width: 1150px) {{ .rw .widget-box.rw-card.rw-left {{ right: auto; left: 10px; }} }}
@container (max-width: 700px) {{
  .rw th, .rw td {{ padding-inline: 4px; }}
  .rw .rw-groups th {{ min-width: 0; }}
  .rw .rw-groups :is(th, td) {{ padding-inline: 2px; }}
}}
.rw .widget-tab-contents {{ padding: 6px !important; }}
.rw .rw-next {{ margin: 2px 0 6px; padding: 3px 8px; border-left: 4px solid {SKY};
  background: {SKY}22; }}
.rw-Page .rw-top {{ border-bottom: 1px solid var(--rw-line); margin-bottom: 4px; padding: 3px; }}
.rw.rw-FirstScreen {{ width: 100%; max-width: 900px; align-self: center; }}
.rw-FirstScreen h1 {{ font-size: 22px; margin: 28px 0 16px; }}
.rw .rw-start {{ align-self: stretch !important; margin-bottom: 20px; padding: 12px;
  border: 1px solid var(--rw-line); }}
.rw .rw-start button {{ height: 40px; margin-bottom: 8px; font-size: 15px; }}
.rw .rw-entry {{ padding: 6px 0; border-top: 1px solid var(--rw-line); }}
.rw dialog.rw-stopped {{ max-width: 30em; padding: 8px 24px; font-size: 15px; line-height: 1.4;
  color: var(--rw-text); background: var(--rw-paper); border: 2px solid {RED}; }}
.rw-stopped::backdrop {{ background: #0008; }}
</style>"""
