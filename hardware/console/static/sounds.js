// Short tones, so that the operator's eyes can stay on the table.
const TONES = {
  ready: [660], start: [660, 990], end: [880, 587], refused: [196], warning: [294, 220, 220], alarm: [1320, 880, 1320, 880],
};
const SECONDS_A_TONE = 0.12;
let audio;

// A browser plays nothing before the first touch of a page.
for (const touch of ["pointerdown", "keydown"]) {
  addEventListener(touch, () => {
    audio ??= new AudioContext();
    document.getElementById("muted")?.remove();
  });
}

export function play(name) {
  if (!audio || !name) return;
  TONES[name].forEach((frequency, index) => {
    const start = audio.currentTime + index * SECONDS_A_TONE;
    const tone = new OscillatorNode(audio, { frequency, type: name === "alarm" ? "square" : "triangle" });
    tone.connect(new GainNode(audio, { gain: 0.3 })).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.85 * SECONDS_A_TONE);
  });
}
