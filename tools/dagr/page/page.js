// Draws each timeline on a canvas. A frame costs a search for each pixel, however many tasks there
// are: slices narrower than that are drawn together, as dark as they are dense.
"use strict";

const ROW = 20, AXIS = 22, GUTTER = 170, MARGIN = 8, SHORTEST_VIEW = 50;
const HUES = [212, 152, 38, 268, 186, 326, 84, 240, 22, 292];
const GREY_KINDS = {wait: 0.25, tag: 0.45, barrier: 0.9, join: 0.9, destroy: 0.9, empty: 0.9};

function decode(element) {
  const text = atob(element.textContent), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  element.remove();
  return bytes.buffer;
}

function formatTime(ns, digits = 3) {
  const [unit, scale] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, s]) => Math.abs(ns) >= s) ?? ["ns", 1];
  return `${Number((ns / scale).toPrecision(digits))} ${unit}`;
}

function make(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Slices that do not overlap, in order. Each is 24 bytes: see `struct drawn`.
class Row {
  static SLICE_BYTES = 24;

  constructor(label, buffer) {
    this.label = label;
    this.count = buffer.byteLength / Row.SLICE_BYTES;
    this.doubles = new Float64Array(buffer);
    this.floats = new Float32Array(buffer);
    this.words = new Uint32Array(buffer);
    this.busyBefore = new Float64Array(this.count + 1);
    for (let i = 0; i < this.count; i++) this.busyBefore[i + 1] = this.busyBefore[i] + this.duration(i);
  }

  start(i) { return this.doubles[3 * i]; }
  id(i) { return this.doubles[3 * i + 1]; }
  duration(i) { return this.floats[6 * i + 4]; }
  end(i) { return this.start(i) + this.duration(i); }
  style(i) { return this.words[6 * i + 5] >> 1; }
  isCritical(i) { return (this.words[6 * i + 5] & 1) === 1; }

  firstEndingAfter(time, low = 0) {
    let high = this.count;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.end(middle) < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // The critical slices of all rows. Those of a range's other threads overlap, and are left out.
  static critical(rows) {
    const found = [];
    for (const row of rows)
      for (let i = 0; i < row.count; i++) if (row.isCritical(i)) found.push([row, i]);
    found.sort(([a, i], [b, j]) => a.start(i) - b.start(j));
    const words = new Uint32Array(6 * found.length);
    let count = 0, covered = 0;
    for (const [row, i] of found) {
      if (row.end(i) < covered) continue;
      covered = row.end(i);
      for (let w = 0; w < 6; w++) words[6 * count + w] = row.words[6 * i + w];
      count++;
    }
    return new Row("critical path", words.buffer.slice(0, count * Row.SLICE_BYTES));
  }
}

class Timeline {
  constructor(figure) {
    const buffers = [...figure.querySelectorAll("script")].map(decode);
    this.data = JSON.parse(new TextDecoder().decode(buffers.pop()));
    this.rows = buffers.map((buffer, i) => new Row(this.data.labels[i], buffer));
    this.path = Row.critical(this.rows);
    if (this.path.count) this.rows.unshift(this.path);
    this.chooseColours();
    this.build(figure);
    this.listen();
    this.reset();
  }

  chooseColours() {
    const hues = new Map();
    for (const style of this.data.styles) {
      style.isGrey = style.kind in GREY_KINDS;
      if (!style.isGrey && !hues.has(style.name)) hues.set(style.name, HUES[hues.size % HUES.length]);
      style.colour = style.isGrey ? `rgba(140, 150, 168, ${GREY_KINDS[style.kind]})` : `hsl(${hues.get(style.name)}, 62%, 66%)`;
    }
  }

  build(figure) {
    const controls = make(figure, "div", {className: "controls"});
    make(controls, "button", {textContent: "+", ariaLabel: "Zoom in", onclick: () => this.zoom(0.5)});
    make(controls, "button", {textContent: "−", ariaLabel: "Zoom out", onclick: () => this.zoom(2)});
    make(controls, "button", {textContent: "Reset", onclick: () => this.reset()});
    const label = make(controls, "label", {hidden: !this.path.count});
    this.dims = make(label, "input", {type: "checkbox", onchange: () => this.redraw()});
    label.append(" Dim all but the critical path");
    make(controls, "span", {textContent: "Scroll to zoom, drag to pan, double-click a task to fit it."});
    this.extent = make(controls, "output");
    this.viewport = make(figure, "div", {className: "viewport"});
    const content = make(this.viewport, "div");
    content.style.height = `${AXIS + ROW * this.rows.length + 4}px`;
    this.canvas = make(content, "canvas", {tabIndex: 0, ariaLabel: "Timeline; arrow keys pan, plus and minus zoom"});
    this.tooltip = make(figure, "div", {className: "tooltip", hidden: true});
  }

  listen() {
    const canvas = this.canvas;
    canvas.addEventListener("wheel", (event) => {
      if (event.offsetX < GUTTER) return; // over the labels, the rows scroll
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
      else this.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.06 : 0.003)), this.timeAt(event.offsetX));
    }, {passive: false});
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => event.buttons ? this.pan(-event.movementX) : this.describe(event);
    canvas.onpointerleave = () => { this.tooltip.hidden = true; };
    canvas.ondblclick = (event) => {
      const [row, i] = this.sliceAt(event);
      if (row) this.show(row.start(i) - row.duration(i) / 2, 2 * row.duration(i));
    };
    canvas.onkeydown = ({key}) => {
      if (key === "ArrowLeft" || key === "ArrowRight") this.pan(key === "ArrowLeft" ? -100 : 100);
      if ("+=-".includes(key)) this.zoom(key === "-" ? 2 : 0.5);
    };
    this.viewport.onscroll = () => this.redraw();
    new ResizeObserver(() => this.redraw()).observe(this.viewport);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
  }

  // ---- The view: `span` nanoseconds from `from` ----

  get nsPerPixel() { return this.span / Math.max(this.canvas.clientWidth - GUTTER - MARGIN, 1); }
  timeAt(x) { return this.from + (x - GUTTER) * this.nsPerPixel; }

  show(from, span) {
    const whole = Math.max(this.data.last, SHORTEST_VIEW);
    this.span = Math.min(Math.max(span, SHORTEST_VIEW), whole);
    this.from = Math.min(Math.max(from, 0), whole - this.span);
    this.tooltip.hidden = true;
    this.redraw();
  }

  reset() { this.show(this.data.begin, this.data.end - this.data.begin); }
  pan(pixels) { this.show(this.from + pixels * this.nsPerPixel, this.span); }

  zoom(factor, about = this.from + this.span / 2) {
    factor = Math.max(factor, SHORTEST_VIEW / this.span);
    this.show(about - (about - this.from) * factor, this.span * factor);
  }

  // ---- Pointing ----

  sliceAt({offsetX, offsetY}) {
    const row = this.rows[Math.floor((offsetY + this.viewport.scrollTop - AXIS) / ROW)];
    if (!row || offsetX < GUTTER || offsetY < AXIS) return [];
    const time = this.timeAt(offsetX), reach = 2 * this.nsPerPixel;
    const exact = row.firstEndingAfter(time);
    const i = exact < row.count && row.start(exact) <= time ? exact : row.firstEndingAfter(time - reach);
    return i < row.count && row.start(i) <= time + reach ? [row, i] : [];
  }

  describe(event) {
    const [row, i] = this.sliceAt(event);
    this.tooltip.hidden = !row;
    if (!row) return;
    const style = this.data.styles[row.style(i)];
    this.tooltip.textContent = [
      style.name,
      `${formatTime(row.duration(i))}, from ${formatTime(row.start(i) - this.data.begin, 6)}`,
      row.id(i) ? `${style.kind} ${row.id(i)}${style.device ? ` on ${style.device}` : ""}, queue ${style.queue}` : style.kind,
      style.tag && `tag ${style.tag}`,
      style.bytes && `${style.bytes.toLocaleString("en")} bytes`,
      style.status !== "done" && style.status,
      row.isCritical(i) && "on the critical path",
    ].filter(Boolean).join("\n");
    const {offsetWidth, offsetHeight} = this.tooltip;
    this.tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - offsetWidth - 24)}px`;
    this.tooltip.style.top = `${Math.min(event.clientY + 14, innerHeight - offsetHeight - 8)}px`;
  }

  // ---- Drawing ----

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      this.draw();
    });
  }

  draw() {
    const width = this.viewport.clientWidth, height = this.viewport.clientHeight;
    const theme = getComputedStyle(this.canvas), colour = (name) => theme.getPropertyValue(`--${name}`);
    this.canvas.style.height = `${height}px`;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const frame = {pen, width, height, scale: this.nsPerPixel, ink: colour("ink"), red: colour("critical")};

    const scrolled = this.viewport.scrollTop;
    for (let r = Math.floor(scrolled / ROW); r < this.rows.length; r++) {
      const row = this.rows[r], y = AXIS + r * ROW - scrolled;
      if (y > height) break;
      pen.fillStyle = colour("rule");
      if (row.label) pen.fillRect(0, y, width, 1);
      pen.fillStyle = row === this.path ? frame.red : frame.ink;
      this.write(pen, row.label, 10, y + ROW / 2 + 1, GUTTER - 16);
      this.drawRow(frame, row, y + 2);
    }
    pen.fillStyle = colour("panel");
    pen.fillRect(0, 0, width, AXIS);
    pen.fillStyle = colour("faint");
    this.drawAxis(frame);
    this.extent.value = `${formatTime(this.span)} in view`;
  }

  write(pen, text, x, y, room) {
    const width = pen.measureText(text).width;
    pen.fillText(width <= room ? text : `${[...text].slice(0, Math.max(text.length * room / width - 2, 0)).join("")}…`, x, y);
  }

  drawAxis({pen, width, height, scale}) {
    const power = 10 ** Math.floor(Math.log10(110 * scale));
    const step = [1, 2, 5, 10].map((m) => m * power).find((s) => s >= 110 * scale);
    const left = this.from - this.data.begin;
    for (let n = Math.ceil(left / step); ; n++) {
      const x = Math.round(GUTTER + (n * step - left) / scale);
      if (x > width - MARGIN) break;
      pen.fillText(formatTime(n * step, 12), x + 4, AXIS / 2);
      pen.globalAlpha = 0.2;
      pen.fillRect(x, 4, 1, height);
      pen.globalAlpha = 1;
    }
  }

  drawRow({pen, scale, ink, red}, row, y) {
    const until = this.from + this.span, height = ROW - 3;
    for (let i = row.firstEndingAfter(this.from); i < row.count && row.start(i) <= until;) {
      const start = Math.max(row.start(i), this.from), style = this.data.styles[row.style(i)];
      const width = (Math.min(row.end(i), until) - start) / scale, isWide = width >= 1;
      const x = GUTTER + (start - this.from) / scale, left = isWide ? x : Math.floor(x);
      const next = isWide ? i + 1 : row.firstEndingAfter(this.from + (left + 1 - GUTTER) * scale, i + 1);
      const density = isWide ? 1 : 0.4 + 0.6 * (row.busyBefore[next] - row.busyBefore[i]) / scale;
      const drawn = width > 4 ? width - 0.6 : Math.max(width, 1);
      pen.globalAlpha = Math.min(density, 1) * (this.dims.checked && !row.isCritical(i) ? 0.2 : 1);
      pen.fillStyle = style.colour;
      pen.fillRect(left, y, drawn, height);
      if (width > 30) {
        pen.fillStyle = style.isGrey ? ink : "#10151d";
        this.write(pen, style.name, x + 4, y + height / 2, width - 8);
      }
      if (row.isCritical(i)) {
        pen.fillStyle = red;
        pen.fillRect(left, y + height - 3, drawn, 3);
      }
      i = next;
    }
    pen.globalAlpha = 1;
  }
}

const timelines = [...document.querySelectorAll(".timeline")].map((figure) => new Timeline(figure));
