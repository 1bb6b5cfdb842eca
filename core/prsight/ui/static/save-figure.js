// Saves a figure as SVG or PNG, on white, with its answer above and its caption below.
if (!window.prsightSavesFigures) {
  window.prsightSavesFigures = true;
  const WIDTH = 1100, LINE = 20, GAP = 24, FAMILY = "Helvetica, Arial, sans-serif";
  let plotly;

  const loadPlotly = () =>
    (plotly ??= new Promise((resolve) => {
      const script = Object.assign(document.createElement("script"), { src: "assets/plotly.min.js" });
      script.onload = () => resolve(window.Plotly);
      document.head.append(script);
    }));

  const wrapped = (text, font) => {
    const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font });
    const lines = [];
    for (const word of text.split(" ")) {
      const fits = lines.length && ruler.measureText(`${lines.at(-1)} ${word}`).width < WIDTH - 2 * GAP;
      lines.push(fits ? `${lines.pop()} ${word}` : word);
    }
    return lines;
  };

  const svgElement = (name, attributes) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return element;
  };

  const plotAsSvg = async (plot) => {
    const layout = structuredClone(plot.layout);
    layout.font = { ...layout.font, color: "#1C2430", family: FAMILY };
    const size = { format: "svg", width: WIDTH - 2 * GAP, height: plot.clientHeight, imageDataOnly: true };
    const markup = await (await loadPlotly()).toImage({ data: plot.data, layout }, size);
    return new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  };

  const compose = async (plot, { answer, caption }) => {
    const page = svgElement("svg", { width: WIDTH, "font-family": FAMILY });
    page.append(svgElement("rect", { width: "100%", height: "100%", fill: "white" }));
    let y = GAP / 2;
    const write = (text, weight, size, fill) => {
      const style = { "font-weight": weight, "font-size": size, fill };
      for (const line of wrapped(text, `${weight} ${size}px ${FAMILY}`)) {
        page.appendChild(svgElement("text", { x: GAP, y: (y += LINE), ...style })).textContent = line;
      }
    };
    write(answer, 700, 16, "#1C2430");
    const frame = page.appendChild(svgElement("g", { transform: `translate(${GAP} ${y + 12})` }));
    frame.append(await plotAsSvg(plot));
    y += plot.clientHeight + 12;
    write(caption, 400, 13, "#4A5563");
    page.setAttribute("height", y + GAP);
    return new Blob([new XMLSerializer().serializeToString(page)], { type: "image/svg+xml" });
  };

  const asPng = async (svg) => {
    const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
    await image.decode();
    const canvas = new OffscreenCanvas(3 * image.width, 3 * image.height);
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.convertToBlob({ type: "image/png" });
  };

  document.addEventListener("click", async ({ target }) => {
    if (!target.matches?.("button.prs-save")) return;
    const words = target.parentElement.dataset;
    const svg = await compose(target.closest('[class*="st-key-panel-"]').querySelector(".js-plotly-plot"), words);
    const file = target.value === "png" ? await asPng(svg) : svg;
    const link = { href: URL.createObjectURL(file), download: `${words.name}.${target.value}` };
    Object.assign(document.createElement("a"), link).click();
  });
}
