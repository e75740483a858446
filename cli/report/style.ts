export const STYLE = `
* { box-sizing: border-box; }
body { max-width: 1120px; margin: 0 auto; padding: 24px 16px 48px; background: #f4f6f7; color: #1b262c;
  font: 15px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 26px; line-height: 1.2; }
h2 { margin: 0 0 8px; font-size: 17px; }
h3 { margin: 10px 0 0; font-size: 13px; }
header p { margin: 4px 0 16px; }
header .brand { margin: 0 0 2px; color: #0b7285; font-size: 12px; font-weight: 700; letter-spacing: .08em; text-transform: uppercase; }
header p, h3, dt, time, .hint, tr:first-child th { color: #5c6770; font-weight: 400; }
.hint { margin: 10px 0; font-size: 13px; }
i { display: inline-block; width: 10px; height: 10px; margin-right: 7px; border-radius: 50%; }
code { padding: 1px 5px; border-radius: 4px; background: #edf0f2; font-size: 12px; }
section, .run { min-width: 0; padding: 16px; border: 1px solid #dfe4e8; border-radius: 10px; background: #fff; }
section, section + .runs { margin-top: 12px; }

.runs { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr)); gap: 12px; }
dl, dd { margin: 0; }
dt { font-size: 13px; }
.headlines { display: grid; grid-template-columns: repeat(4, 1fr); gap: 8px 12px; }
.headlines dd { font-size: 22px; font-weight: 600; line-height: 1.2; }
small { display: block; font-size: 13px; }
.less { color: #237032; }
.more { color: #c92a2a; }
.run { display: flex; flex-direction: column; }
.headlines { flex: 1 0 auto; }
.others { display: flex; flex-wrap: wrap; gap: 2px 16px; margin-top: 10px; padding-top: 10px; border-top: 1px solid #edf0f2; font-size: 13px; }
.others div { display: flex; gap: 5px; }
.warning { margin: 10px 0 0; padding: 8px 10px; border-radius: 6px; background: #fff6dd; font-size: 13px; }

.uplot { width: 100%; overflow: hidden; font-family: inherit; }
.u-legend { font-size: 12px; text-align: right; }
.u-legend th { font-weight: 400; }
.u-legend.u-inline.u-live th::after { content: none; }
.u-legend tr:first-child:has(.u-value:empty) { display: none; }
.u-legend .u-value { font-weight: 600; }
.scroll { margin-top: 8px; overflow-x: auto; }
.scroll table { width: 100%; border-collapse: collapse; font-size: 13px; white-space: nowrap; }
.scroll th, .scroll td { padding: 5px 0 5px 14px; border-top: 1px solid #edf0f2; font-weight: 400; text-align: right; }
.scroll :is(th, td):first-child { padding-left: 0; text-align: left; }
:is(#replacements, #evictions) .scroll { max-height: 420px; }
:is(#replacements, #evictions) :is(th, td) { padding: 5px 14px 5px 0; text-align: left; }

.filters { display: flex; flex-wrap: wrap; gap: 8px; }
input, select, button { max-width: 100%; padding: 7px 10px; border: 1px solid #c5cdd3; border-radius: 6px; background: #fff; color: inherit; font: inherit; }
input { flex: 1 1 260px; min-width: 0; }
button { margin-top: 10px; cursor: pointer; }
ol { margin: 0; padding: 0; list-style: none; font-size: 14px; }
li { display: grid; grid-template-columns: max-content minmax(0, 1fr) minmax(0, 2fr); gap: 2px 16px; padding: 7px 0; border-top: 1px solid #edf0f2; }

@media (max-width: 640px) {
  body { padding: 16px 8px; }
  section, .run { padding: 12px; }
  .headlines { grid-template-columns: 1fr 1fr; }
  select { flex: 1 1 40%; min-width: 0; }
  li { grid-template-columns: max-content minmax(0, 1fr); }
  .why { grid-column: 1 / -1; }
}
`;
