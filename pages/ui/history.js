// One step of history for each act of the visitor. Streamlit adds one whenever the address changes,
// as it does again when a page that was just opened writes its settings there.
if (!Object.hasOwn(history, "pushState")) {
  let acted = false;
  for (const act of ["pointerdown", "keydown", "input"]) {
    addEventListener(act, () => (acted = true), true);
  }
  history.pushState = (...step) => {
    History.prototype[acted ? "pushState" : "replaceState"].apply(history, step);
    acted = false;
  };
}
