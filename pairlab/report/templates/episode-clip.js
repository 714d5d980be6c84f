// <episode-clip> plays one episode, from a <video data-src="FILE#t=FIRST,LAST&fps=N"> for each camera.
//
// A file holds many episodes, and a video that plays runs past any end that a script sets. So the videos stay
// paused, and a clock seeks them from frame to frame. LeRobot makes every second frame a keyframe, so that is fast.
const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  :host { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.3rem; }
  slot { display: grid; grid-template-columns: repeat(auto-fit, minmax(max(9rem, 30%), 1fr)); gap: 0.3rem; }
  ::slotted(video) {
    width: 100%; max-height: 45vh; aspect-ratio: 4 / 3; background: black;
    pointer-events: none; /* the browser's menu would offer its own controls, over the whole file */
  }
  ::slotted(video:not(.cued)) { visibility: hidden; }
  div { display: flex; align-items: center; gap: 0.5rem; }
  input { flex: 1; min-width: 0; }
  span { font-size: 0.85rem; font-variant-numeric: tabular-nums; white-space: nowrap; }
  p { margin: 0; }
  button {
    padding: 0.45rem 0.6rem; border: 1px solid #8888; border-radius: 0.5rem;
    color: inherit; background: none; font: inherit; font-size: 0.85rem; cursor: pointer; touch-action: manipulation;
  }
  svg { display: block; width: 1rem; fill: none; stroke: currentColor; stroke-width: 2; }
  #play { min-width: 3.8rem; }
  :host(:fullscreen) { grid-template-rows: minmax(0, 1fr); padding: 0.5rem; color: white; background: black; }
  :host(:fullscreen) slot { grid-template-columns: repeat(auto-fit, minmax(min(45vh, 100%), 1fr)); grid-auto-rows: minmax(0, 1fr); }
  :host(:fullscreen) ::slotted(video) { height: 100%; max-height: none; aspect-ratio: auto; }
`);
const CONTROLS = `
  <slot></slot>
  <p role="alert" hidden>The video is missing, or this browser cannot play it.</p>
  <div>
    <button id="play">Play</button>
    <input type="range" value="0" aria-label="Frame">
    <span></span>
    <button id="enlarge" aria-label="Full screen" title="Full screen">
      <svg viewBox="0 0 16 16"><path d="M1 6V1h5M10 1h5v5M15 10v5h-5M6 15H1v-5"/></svg>
    </button>
  </div>`;

// A browser allows a page only so many videos, and a report may list thousands.
const nearView = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => (isIntersecting ? target.load() : target.unload())),
  { rootMargin: "50%" },
);

class EpisodeClip extends HTMLElement {
  #cameras = [...this.querySelectorAll("video")].map((video) => {
    const [file, fragment] = video.dataset.src.split("#");
    const fields = new URLSearchParams(fragment);
    const [first, last] = fields.get("t").split(",").map(Number);
    return { video, file, first, last, fps: Number(fields.get("fps")), sought: null };
  });
  #fps = this.#cameras[0].fps;
  #lastFrame = Math.round((this.#cameras[0].last - this.#cameras[0].first) * this.#fps);
  #frame = 0;
  #nextTick = null;

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).innerHTML = CONTROLS;
    this.shadowRoot.adoptedStyleSheets = [sheet];
    const toggle = () => (this.#nextTick ? this.#pause() : this.#play());
    this.#part("#play").onclick = this.#part("slot").onclick = toggle;
    this.#part("input").max = this.#lastFrame;
    this.#part("input").oninput = ({ target }) => {
      this.#pause();
      this.#show(target.valueAsNumber);
    };
    this.#part("#enlarge").hidden = !document.fullscreenEnabled;
    this.#part("#enlarge").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : this.requestFullscreen());
    for (const camera of this.#cameras) {
      Object.assign(camera.video, {
        muted: true,
        playsInline: true,
        disablePictureInPicture: true,
        preload: "metadata",
        onloadedmetadata: () => this.#seek(camera),
        onseeked: () => {
          camera.video.classList.add("cued");
          this.#seek(camera);
        },
        onerror: () => (this.#part("p").hidden = false),
      });
    }
    this.#show(0);
    nearView.observe(this);
  }

  load() {
    this.#part("p").hidden = true;
    for (const { video, file } of this.#cameras) video.src = file;
  }

  unload() {
    this.#pause();
    for (const camera of this.#cameras.filter(({ video }) => video.src)) {
      camera.sought = null;
      camera.video.classList.remove("cued");
      camera.video.removeAttribute("src");
      camera.video.load();
    }
  }

  #part(selector) {
    return this.shadowRoot.querySelector(selector);
  }

  #play() {
    const [from, since] = [this.#frame < this.#lastFrame ? this.#frame : 0, performance.now()];
    const tick = () => {
      this.#show(Math.min(from + Math.floor(((performance.now() - since) / 1000) * this.#fps), this.#lastFrame));
      if (this.#frame < this.#lastFrame) this.#nextTick = requestAnimationFrame(tick);
      else this.#pause();
    };
    this.#part("#play").textContent = "Pause";
    tick();
  }

  #pause() {
    cancelAnimationFrame(this.#nextTick);
    this.#nextTick = null;
    this.#part("#play").textContent = "Play";
  }

  #show(frame) {
    const seconds = (frames) => (frames / this.#fps).toFixed(1);
    this.#part("input").value = this.#frame = frame;
    this.#part("span").textContent = `${seconds(frame)} / ${seconds(this.#lastFrame)} s`;
    this.#cameras.forEach((camera) => this.#seek(camera));
  }

  #seek(camera) {
    const { video, first, last } = camera;
    if (!video.readyState || video.seeking || camera.sought === this.#frame) return;
    camera.sought = this.#frame;
    video.currentTime = Math.min(first + this.#frame / this.#fps, last);
  }
}

customElements.define("episode-clip", EpisodeClip);
