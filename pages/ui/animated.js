// Figures, and a slider that texts and figures follow without asking the server. See animated.py.

const shared = { values: new Map(), news: new EventTarget() };
const views = new WeakMap();
const KEY_REPEAT_MS = 120;

export function mount(component) {
  const { parentElement: parent, data } = component;
  if (!views.has(parent)) {
    const ended = new AbortController();
    const update = { slider, text, figure }[data.kind](parent, data.key, ended.signal);
    views.set(parent, { update, ended });
  }
  const { update, ended } = views.get(parent);
  update(component);
  return () => {
    ended.abort();
    views.delete(parent);
  };
}

function add(parent, tag, signal, properties = {}) {
  const element = parent.appendChild(Object.assign(document.createElement(tag), properties));
  signal.addEventListener("abort", () => element.remove());
  return element;
}

function nearest(stops, value) {
  const gaps = stops.map((stop) => Math.abs(stop - value));
  return gaps.indexOf(Math.min(...gaps));
}

function slider(parent, key, signal) {
  const label = add(parent, "div", signal, { className: "tfs-slider" });
  const name = add(label, "span", signal);
  // It takes the focus from a tap, but a keyboard has the slider's own description.
  const help = add(label, "i", signal, { textContent: "?", tabIndex: -1, ariaHidden: true });
  const reading = add(label, "b", signal);
  const input = add(label, "input", signal, { type: "range", min: 0 });
  let stops, readings, send, turn, held, timer, sentAt = -Infinity;

  const publish = () => {
    reading.textContent = readings[input.value];
    input.setAttribute("aria-valuetext", readings[input.value]);
    input.style.setProperty("--filled", `${(100 * input.value) / Math.max(1, input.max)}%`);
    shared.values.set(key, stops[input.value]);
    shared.news.dispatchEvent(new Event(key));
  };
  const report = () => {
    [sentAt, turn, held] = [performance.now(), Math.random(), false];
    send("moved", { value: stops[input.value], turn });
  };
  input.oninput = () => {
    held = true;
    clearTimeout(timer);
    publish();
  };
  // A drag that ends where it began fires no change.
  input.onchange = input.onpointerup = () => {
    clearTimeout(timer);
    if (held && performance.now() - sentAt > KEY_REPEAT_MS) report();
    else if (held) timer = setTimeout(report, KEY_REPEAT_MS);
  };
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    shared.values.delete(key);
  });

  return ({ data, setStateValue }) => {
    // An answer to an earlier move must not pull the thumb from under the hand.
    const behind = held || (turn !== undefined && data.turn !== turn);
    const value = behind ? stops[input.value] : data.value;
    [stops, readings, send] = [data.stops, data.readings, setStateValue];
    if (!behind) turn = undefined;
    name.textContent = data.label;
    help.dataset.help = data.help;
    input.setAttribute("aria-label", data.label);
    input.setAttribute("aria-description", data.help);
    input.max = stops.length - 1;
    input.value = nearest(stops, value);
    publish();
  };
}

function text(parent, key, signal) {
  const line = add(parent, "p", signal, { className: "tfs-text" });
  line.setAttribute("aria-live", "polite");
  let given;
  const write = () => {
    const words = given.texts[nearest(given.stops, shared.values.get(key) ?? given.value)];
    if (line.textContent !== words) line.textContent = words;
  };
  shared.news.addEventListener(key, write, { signal });
  return ({ data }) => {
    given = data;
    write();
  };
}

function figure(parent, key, signal) {
  const plot = add(parent, "div", signal, { className: "tfs-figure" });
  plot.setAttribute("role", "figure");
  let Plotly, animation, config, camera, send, source, dressed, drawn, inView, due;
  // An animation keeps its zoom when rows are picked. Another still is another picture.
  let revision = 1;

  const draw = async (unseenToo) => {
    due = false;
    if (!Plotly || signal.aborted || (key && !shared.values.has(key)) || !plot.clientWidth) return;
    const stop = key ? nearest(animation.stops, shared.values.get(key)) : 0;
    const size = { width: plot.clientWidth, height: plot.clientHeight };
    const wanted = [stop, size.width, size.height].join();
    const first = !plot.on;
    // What is off the screen changes when it is scrolled to, or printed.
    if (drawn === wanted || !(first || inView || unseenToo)) return;
    drawn = wanted;
    const layout = { ...animation.figure.layout, ...animation.frames[stop].layout, ...size };
    await Plotly.react(plot, tracesAt(animation, stop), { ...layout, uirevision: revision }, config);
    if (first) listen();
    plot.dataset.value = animation.stops[stop];
  };
  // The timer lets a slider's message leave first, so that the server works during the drawing.
  const redraw = () => {
    if (!due) setTimeout(() => draw(false), 2);
    due = true;
  };
  const listen = () => {
    plot.on("plotly_click", ({ points: [{ customdata: mark }] }) => {
      if (mark !== undefined) send?.("gesture", { clicked: mark[0] ?? mark });
    });
    plot.on("plotly_selected", (event) => {
      if (!event?.lassoPoints) return;
      const hidden = plot.data.filter((trace) => trace.visible === "legendonly");
      send?.("gesture", { ...event.lassoPoints, hidden: hidden.map((trace) => trace.name) });
      setTimeout(() => Plotly.update(plot, { selectedpoints: null }, { selections: [] }));
    });
  };

  const sight = new IntersectionObserver((entries) => {
    inView = entries.at(-1).isIntersecting;
    redraw();
  });
  const room = new ResizeObserver(redraw);
  [sight, room].forEach((observer) => observer.observe(plot));
  shared.news.addEventListener(key, redraw, { signal });
  addEventListener("beforeprint", () => draw(true), { signal });
  signal.addEventListener("abort", () => {
    [sight, room].forEach((observer) => observer.disconnect());
    Plotly?.purge(plot);
  });

  return ({ data, setTriggerValue }) => {
    const theme = ["text", "background"].map((part) =>
      getComputedStyle(plot).getPropertyValue(`--st-${part}-color`),
    );
    send = data.heard ? setTriggerValue : undefined;
    camera = data.camera;
    const look = theme.join();
    if (source === data.animation && dressed === look) return;
    if (source !== data.animation && !key) revision += 1;
    [source, dressed, animation, drawn] = [data.animation, look, JSON.parse(data.animation), undefined];
    dress(animation.figure.layout, ...theme, getComputedStyle(plot).fontFamily);
    plot.style.height = `${animation.figure.layout.height}px`;
    plot.setAttribute("aria-label", data.alt);
    loadPlotly(data.plotly).then((library) => {
      Plotly = library;
      config ??= toolbar(Plotly, data.lasso, () => Plotly.downloadImage(plot, { ...camera, width: null, height: null }));
      // No slider's message is waiting to leave.
      if (key) redraw();
      else draw(false);
    });
  };
}

function toolbar({ Icons }, lasso, save) {
  const enlarge = (plot) =>
    document.fullscreenElement ? document.exitFullscreen() : plot.requestFullscreen();
  const buttons = [
    { name: "Save as a picture", icon: Icons.camera, click: save },
    ...(lasso ? ["lasso2d"] : []),
    "zoom2d",
    "resetScale2d",
    { name: "Fullscreen", icon: Icons.autoscale, click: enlarge },
  ];
  return { displaylogo: false, modeBarButtons: [buttons] };
}

// The first trace's points pass to the second after their last stop.
function tracesAt({ figure, frames, marks }, stop) {
  return figure.data.map((trace, place) => {
    const moved = { ...trace, ...frames[stop].data?.[place] };
    for (const [name, values] of Object.entries(marks && place < 2 ? marks.columns : {})) {
      moved[name] = values.filter((_, point) => stop <= marks.last[point] === (place === 0));
    }
    return moved;
  });
}

function dress({ template: { layout } }, ink, paper, family) {
  const faint = "rgba(134,142,156,0.6)";
  Object.assign(layout, {
    font: { family, size: 12, color: ink },
    paper_bgcolor: paper,
    plot_bgcolor: paper,
    hoverlabel: { bgcolor: paper, bordercolor: faint, font: { family, color: ink } },
    modebar: { bgcolor: "rgba(0,0,0,0)", color: faint, activecolor: ink },
    legend: { bgcolor: "rgba(0,0,0,0)" },
  });
  for (const axis of [layout.xaxis, layout.yaxis]) {
    Object.assign(axis, { title: { font: { size: 14 } }, ticklabelstandoff: 4 });
  }
  layout.xaxis.showgrid = false;
}

function loadPlotly(address) {
  return (shared.plotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = () => resolve(window.Plotly);
    script.onerror = (error) => {
      shared.plotly = undefined;
      reject(error);
    };
    document.head.append(script);
  }));
}
