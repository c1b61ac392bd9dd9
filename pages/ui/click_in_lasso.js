// Streamlit turns selection by click off while the lasso is on. This reports such a click as a
// selection of that one point, so that both gestures work without a change of tool.
if (!window.clickInLasso) {
  window.clickInLasso = true;
  let plot;
  const select = ({ points }) => {
    if (plot.layout.dragmode === "lasso") {
      // Unlike a selected point, a clicked one holds its axes, which refer to each other.
      const { xaxis, yaxis, ...point } = points[0];
      setTimeout(() => plot.emit("plotly_selected", { points: [point] }));
    }
  };
  const listen = (press) => {
    plot = press.target.closest(".js-plotly-plot");
    plot?.removeListener("plotly_click", select);
    plot?.on("plotly_click", select);
  };
  addEventListener("pointerdown", listen, true);
}
