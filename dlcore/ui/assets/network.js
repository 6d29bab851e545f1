// One vis.Network for the life of the element. Reruns only update its data, so nodes stay put.
const views = new WeakMap();

function loadVis(address) {
  window.dlcoreVis ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = () => resolve(window.vis);
    script.onerror = reject;
    document.head.append(script);
  });
  return window.dlcoreVis;
}

// vis shows an element as it is, so a name can never become markup.
function withPlainTitle(item) {
  if (!item.title) return item;
  return { ...item, title: Object.assign(document.createElement("div"), { textContent: item.title }) };
}

// Touches only what differs, so that a drag under way is not disturbed. True if anything did.
function sync(set, items) {
  const wanted = new Set(items.map((item) => item.id));
  const removed = set.remove(set.getIds().filter((id) => !wanted.has(id)));
  const changed = items
    .map((item) => ({ ...withPlainTitle(item), sent: JSON.stringify(item) }))
    .filter((item) => item.sent !== set.get(item.id)?.sent);
  if (changed.length) set.update(changed);
  return removed.length + changed.length > 0;
}

function legendEntry({ text, icon }) {
  const entry = Object.assign(document.createElement("span"), { innerHTML: icon });
  entry.append(text);
  return entry;
}

class View {
  constructor(vis, root) {
    this.root = root;
    this.canvas = root.querySelector(".canvas");
    this.menu = root.querySelector(".menu");
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.queue = [];
    this.count = 0;
    this.network = new vis.Network(this.canvas, { nodes: this.nodes, edges: this.edges }, {
      physics: false,
      interaction: { zoomView: false },
    });
    this.root.view = this; // for the browser tests
    // vis rescales after telling of a resize, so the fit has to come later.
    this.network.on("resize", () => requestAnimationFrame(() => this.root.isConnected && this.fit()));
    this.network.on("dragEnd", ({ nodes }) => {
      if (nodes.length && !this.drawing) this.send({ action: "move", positions: this.network.getPositions(nodes) });
    });
    this.network.on("click", ({ pointer }) => (this.data.clickable ? this.pick(pointer.DOM) : this.offerMenu(pointer.DOM)));
    this.canvas.addEventListener("pointermove", (event) => {
      if (this.data?.clickable) this.canvas.style.cursor = this.clickAt(this.pointOf(event)) ? "pointer" : "";
    });
    this.network.on("afterDrawing", (context) => this.drawPendingEdge(context));
    this.canvas.addEventListener("pointerdown", (event) => this.beginEdge(event), true);
    this.canvas.addEventListener("pointermove", (event) => this.extendEdge(event), true);
    this.canvas.addEventListener("pointerup", (event) => this.endEdge(event), true);
    this.canvas.addEventListener("wheel", (event) => {
      event.stopPropagation();
      if (!event.ctrlKey) return; // the plain wheel scrolls the page
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.1 : 1 / 1.1);
    }, { capture: true, passive: false });
    const buttons = {
      in: () => this.zoom(1.3),
      out: () => this.zoom(1 / 1.3),
      fit: () => this.fit(),
      draw: () => this.setDrawing(true),
      move: () => this.setDrawing(false),
      reverse: () => this.edit("reverse"),
      delete: () => this.edit("delete"),
    };
    for (const [name, act] of Object.entries(buttons)) root.querySelector(`[name=${name}]`).onclick = act;
  }

  update({ data, setStateValue }) {
    const first = !this.data;
    const { scene } = data;
    this.variables = new Set(scene.nodes.filter((node) => !["hidden", "condition"].includes(node.kind)).map((node) => node.id));
    const names = JSON.stringify([...this.variables]);
    const conditions = scene.nodes.some((node) => node.kind === "condition");
    this.data = data;
    this.setStateValue = setStateValue;
    this.queue = this.queue.filter((event) => event.number > data.handled);
    this.count = Math.max(this.count, data.handled);
    this.root.classList.toggle("editable", data.editable);
    this.canvas.setAttribute("aria-label", data.alt);
    const moved = Object.assign({}, ...this.queue.map((event) => event.positions));
    if (first) this.network.setOptions(scene.options);
    const rearranged = scene.nodes.filter(({ id, x, y }) => {
      const old = this.nodes.get(id);
      return old && !moved[id] && (old.x !== x || old.y !== y);
    }).length > 2;
    sync(this.nodes, scene.nodes.map((node) => ({ ...node, ...moved[node.id] })));
    if (sync(this.edges, scene.edges)) this.menu.hidden = true;
    this.root.querySelector(".legend").replaceChildren(...scene.legend.map(legendEntry));
    this.root.querySelector(".note").textContent = scene.note;
    if (first) this.setDrawing(data.editable);
    if (names !== this.names || conditions !== this.conditions || rearranged || (!this.zoomed && this.overflows())) this.fit();
    this.names = names;
    this.conditions = conditions;
    this.root.dataset.edges = scene.edges.length;
  }

  fit() {
    this.zoomed = false;
    this.network.redraw(); // a node has no size until it is drawn
    const boxes = this.nodes.getIds().map((id) => this.network.getBoundingBox(id));
    if (!boxes.length || !this.canvas.clientWidth) return;
    const [left, top] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])));
    const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...boxes.map((box) => box[side])));
    const scale = Math.min(
      (this.canvas.clientWidth - 40) / (right - left), (this.canvas.clientHeight - 30) / (bottom - top), 1.25);
    this.network.moveTo({ position: { x: (left + right) / 2, y: (top + bottom) / 2 }, scale });
  }

  overflows() {
    return Object.values(this.network.getPositions()).some((position) => {
      const { x, y } = this.network.canvasToDOM(position);
      return x < 12 || y < 12 || x > this.canvas.clientWidth - 12 || y > this.canvas.clientHeight - 12;
    });
  }

  zoom(factor) {
    this.zoomed = true;
    this.network.moveTo({ scale: this.network.getScale() * factor });
  }

  // Triggers can be lost between reruns, so events queue up until Python has acknowledged them.
  send(event) {
    this.queue.push({ ...event, number: ++this.count });
    this.setStateValue("events", [...this.queue]);
  }

  setDrawing(drawing) {
    this.drawing = drawing;
    this.network.setOptions({ interaction: { dragNodes: !drawing, dragView: !drawing } });
    this.root.querySelector("[name=draw]").ariaPressed = drawing;
    this.root.querySelector("[name=move]").ariaPressed = !drawing;
    this.canvas.style.cursor = drawing ? "crosshair" : "";
  }

  pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  variableAt(event) {
    const id = this.network.getNodeAt(this.pointOf(event));
    return this.variables.has(id) ? id : undefined;
  }

  beginEdge(event) {
    this.source = this.drawing ? this.variableAt(event) : undefined;
    this.tail = this.tip = this.network.DOMtoCanvas(this.pointOf(event));
  }

  extendEdge(event) {
    if (this.source === undefined) return;
    if (!event.buttons) this.source = undefined; // released outside the picture
    this.tip = this.network.DOMtoCanvas(this.pointOf(event));
    this.network.redraw();
  }

  endEdge(event) {
    const [from, to] = [this.source, this.variableAt(event)];
    if (from === undefined) return;
    this.source = undefined;
    this.network.redraw();
    if (to !== undefined && to !== from) this.send({ action: "add", edge: [from, to] });
  }

  drawPendingEdge(context) {
    if (this.source === undefined) return;
    context.save();
    Object.assign(context, { strokeStyle: getComputedStyle(this.root).color, lineWidth: 2 });
    context.setLineDash([6, 5]);
    context.beginPath();
    context.moveTo(this.tail.x, this.tail.y);
    context.lineTo(this.tip.x, this.tip.y);
    context.stroke();
    context.restore();
  }

  // What a click here would open: an edge between variables, a variable or a condition.
  clickAt(point) {
    const node = this.network.getNodeAt(point);
    const id = node === undefined ? this.network.getEdgeAt(point) : undefined;
    const edge = id === undefined ? undefined : this.edges.get(id);
    if (this.variables.has(edge?.from)) return { action: "edge", edge: [edge.from, edge.to] };
    if (this.data.findable && this.variables.has(node)) return { action: "variable", node };
    const source = node ?? edge?.from;
    return source !== undefined && this.nodes.get(source).kind === "condition" && { action: "condition", node: source };
  }

  pick(point) {
    const event = this.clickAt(point);
    if (event) this.send(event);
  }

  offerMenu(point) {
    const id = this.network.getNodeAt(point) === undefined ? this.network.getEdgeAt(point) : undefined;
    this.chosen = this.data.editable && id !== undefined ? this.edges.get(id) : undefined;
    this.menu.hidden = !this.variables.has(this.chosen?.from);
    if (this.menu.hidden) return;
    this.menu.querySelector("span").textContent = `${this.chosen.from} → ${this.chosen.to}`;
    this.menu.querySelector("[name=reverse]").hidden = this.edges.get().some(
      ({ from, to }) => from === this.chosen.to && to === this.chosen.from);
    this.menu.style.left = `${Math.max(4, Math.min(point.x + 8, this.root.clientWidth - this.menu.offsetWidth - 4))}px`;
    this.menu.style.top = `${Math.min(this.canvas.offsetTop + point.y + 8, this.root.clientHeight - this.menu.offsetHeight - 4)}px`;
  }

  edit(action) {
    this.menu.hidden = true;
    this.send({ action, edge: [this.chosen.from, this.chosen.to] });
  }
}

export default function (component) {
  const root = component.parentElement.querySelector(".network");
  root.style.height = `${component.data.height}px`;
  loadVis(component.data.script).then((vis) => {
    if (!views.has(root)) views.set(root, new View(vis, root));
    views.get(root).update(component);
  });
  return () => {
    views.get(root)?.network.destroy();
    views.delete(root);
  };
}
