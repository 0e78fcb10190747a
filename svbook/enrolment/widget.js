// The browser's half of the enrolment widget. widget.py is the kernel's half.

const CHUNK_SIZE = 2 ** 20; // bytes; Jupyter silently drops a message over 10 MB
const MAX_RECORDING_DURATION = 60_000; // milliseconds
const METER_RANGE = 60; // decibels below full scale
// These filters would change the voice that is being measured.
const MICROPHONE = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

const TEMPLATE = `
  <fieldset><legend>1. Record or upload speech</legend>
    <p>Read aloud: <q class="sv-sentence"></q></p>
    <div class="sv-row">
      <button class="sv-record">Record</button>
      <meter aria-label="Microphone level" value="0" high="0.98" optimum="0.6"></meter>
      <label>or <input type="file" multiple aria-label="Upload recordings"></label>
    </div>
    <div class="sv-selection"></div>
  </fieldset>
  <fieldset><legend>2. Enrol it, or test it</legend>
    <div class="sv-row">
      <label>Name <input type="text" class="sv-name"></label>
      <button class="sv-enrol">Enrol</button>
      <button class="sv-identify">Who is it?</button>
    </div>
  </fieldset>
  <div class="sv-verdict" role="status"></div>
  <fieldset><legend>Enrolled</legend><ul></ul><small></small></fieldset>`;

const createId = () => crypto.getRandomValues(new Uint32Array(1))[0];
const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Send a request to the kernel, and resolve to the HTML of its reply.
function sendRequest(model, request, buffers = []) {
  const id = createId();
  return new Promise((resolve, reject) => {
    const handleReply = (reply) => {
      if (reply.id !== id) return;
      model.off("msg:custom", handleReply);
      if ("error" in reply) reject(new Error(reply.error));
      else resolve(reply.html);
    };
    model.on("msg:custom", handleReply);
    model.send({ ...request, id }, undefined, buffers);
  });
}

async function uploadFiles(model, request, files, showProgress) {
  for (const [index, file] of files.entries()) {
    let offset = 0;
    do {
      showProgress(`Sending ${file.name}: ${Math.round((100 * offset) / (file.size || 1))}%`);
      const chunk = await file.slice(offset, offset + CHUNK_SIZE).arrayBuffer();
      await sendRequest(model, { ...request, action: "upload", file_index: index, offset }, [chunk]);
      offset += CHUNK_SIZE;
    } while (offset < file.size);
  }
}

// Record from the microphone. Returns a function that stops, and a promise of the recording.
async function startRecording(meter) {
  if (!navigator.mediaDevices) throw new Error("this page is neither on localhost nor on HTTPS");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: MICROPHONE });
  const context = new AudioContext();
  const analyser = context.createAnalyser();
  context.createMediaStreamSource(stream).connect(analyser);
  const samples = new Float32Array(analyser.fftSize);
  const meterTimer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    const peak = Math.max(1e-6, ...samples.map(Math.abs));
    meter.value = 1 + (20 * Math.log10(peak)) / METER_RANGE;
  }, 50);

  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 128_000 });
  const stop = () => recorder.state === "recording" && recorder.stop();
  const stopTimer = setTimeout(stop, MAX_RECORDING_DURATION);
  const recording = new Promise((resolve) => {
    recorder.ondataavailable = (event) => resolve(event.data);
  }).finally(() => {
    clearInterval(meterTimer);
    clearTimeout(stopTimer);
    meter.value = 0;
    for (const track of stream.getTracks()) track.stop();
    context.close();
  });
  recorder.start();
  return { stop, recording };
}

function render({ model, el }) {
  const root = createElement("div", { className: "sv-enrolment mathjax_ignore", innerHTML: TEMPLATE });
  el.append(root);
  const find = (selector) => root.querySelector(selector);
  const verdict = find(".sv-verdict");
  const recordButton = find(".sv-record");
  const fileInput = find("input[type=file]");
  let files = [];
  let recordingCount = 0;
  let stopRecording = null;

  function showStatus(text, isError = false) {
    verdict.textContent = text;
    verdict.classList.toggle("sv-error", isError);
  }

  function setBusy(isBusy) {
    for (const control of root.querySelectorAll("button, input[type=file]")) control.disabled = isBusy;
    verdict.ariaBusy = isBusy;
  }

  function showSentence() {
    const sentences = model.get("sentences");
    find(".sv-sentence").textContent = sentences[recordingCount % sentences.length];
  }

  function selectFiles(newFiles) {
    for (const player of root.querySelectorAll("audio")) URL.revokeObjectURL(player.src);
    files = newFiles;
    const rows = files.map((file) => {
      const row = createElement("div", { className: "sv-row" });
      const player = createElement("audio", { controls: true, src: URL.createObjectURL(file) });
      player.ariaLabel = file.name;
      player.onplay = () => document.querySelectorAll("audio").forEach((other) => other !== player && other.pause());
      player.onerror = () => player.replaceWith("This browser cannot play the file; svlib may read it.");
      row.append(createElement("span", { textContent: file.name }), player);
      return row;
    });
    find(".sv-selection").replaceChildren(...rows);
    showStatus("");
  }

  function showSpeakers() {
    const items = Object.entries(model.get("recording_counts")).map(([name, count]) => {
      const item = createElement("li", { textContent: `${name}: ${count} recording${count === 1 ? "" : "s"} ` });
      const button = createElement("button", { textContent: "Remove", ariaLabel: `Remove ${name}` });
      button.onclick = () => {
        if (confirm(`Delete every recording of ${name}, and clear svlib's cache?`)) runAction("remove", name, []);
      };
      item.append(button);
      return item;
    });
    find("ul").replaceChildren(...(items.length ? items : [createElement("li", { textContent: "Nobody yet." })]));
  }

  async function runAction(action, name, actionFiles) {
    const request = { upload_id: createId(), file_names: actionFiles.map((file) => file.name), name };
    setBusy(true);
    try {
      await uploadFiles(model, request, actionFiles, showStatus);
      showStatus(`Working on ${request.file_names.join(", ") || name}…`);
      verdict.innerHTML = await sendRequest(model, { ...request, action }); // the kernel escapes it
    } catch (error) {
      showStatus(error.message, true);
    } finally {
      setBusy(false);
    }
  }

  function submitFiles(action) {
    const name = find(".sv-name").value;
    if (!files.length) showStatus("Record or upload some speech first.", true);
    else if (action === "enrol" && !name.trim()) showStatus("Enter the speaker's name first.", true);
    else runAction(action, name, files);
  }

  async function record() {
    selectFiles([]);
    setBusy(true);
    try {
      const { stop, recording } = await startRecording(find("meter"));
      stopRecording = stop;
      Object.assign(recordButton, { textContent: "Stop", disabled: false });
      showStatus("Recording…");
      const blob = await recording;
      const suffix = blob.type.match(/\/(\w+)/)?.[1] ?? "webm";
      recordingCount += 1;
      selectFiles([new File([blob], `Recording ${recordingCount}.${suffix}`, { type: blob.type })]);
      showSentence();
    } catch (error) {
      showStatus(`Cannot use the microphone (${error.message}). Allow it in the browser, or upload a file.`, true);
    } finally {
      stopRecording = null;
      recordButton.textContent = "Record";
      setBusy(false);
    }
  }

  recordButton.onclick = () => (stopRecording ? stopRecording() : record());
  fileInput.onchange = () => {
    selectFiles([...fileInput.files]);
    fileInput.value = ""; // or choosing the same file again would fire no event
  };
  find(".sv-enrol").onclick = () => submitFiles("enrol");
  find(".sv-identify").onclick = () => submitFiles("identify");
  find("small").textContent = model.get("notice");
  model.on("change:recording_counts", showSpeakers);
  showSpeakers();
  showSentence();
  return () => stopRecording?.();
}

export default { render };
