// Prints analog inputs for hsdaemon's "lines" driver, one sample to a line: ECG:512,EDA:300
//
// While electrodes are on a person, run the board and its computer on batteries, or put a USB
// isolator between them.

struct Input {
  const char *label;  // ECG, EDA, PPG, RESP, EMG_brow and the like need no `signals` in hsdaemon.
  uint8_t pin;
};

const Input INPUTS[] = {{"ECG", A0}, {"EDA", A1}};

// A line takes 10 bits a character, so RATE_HZ times its length must stay under BAUD / 10.
const unsigned long BAUD = 115200;
const unsigned long RATE_HZ = 250;
const unsigned long PERIOD_US = 1000000 / RATE_HZ;

// A pin that is high while the first input's electrodes are off, such as an AD8232's LO+.
const int LEADS_OFF_PIN = -1;  // -1 for none.

unsigned long sampledAtUs;

void setup() {
  Serial.begin(BAUD);
  if (LEADS_OFF_PIN >= 0) pinMode(LEADS_OFF_PIN, INPUT);
  sampledAtUs = micros();
}

void loop() {
  // A schedule keeps the rate, which delay() would not. The subtraction survives micros() wrapping.
  const unsigned long elapsedUs = micros() - sampledAtUs;
  if (elapsedUs < PERIOD_US) return;
  // After a long block, leave a hole: a burst of samples would be taken for evenly spaced ones.
  sampledAtUs += elapsedUs > 100000 ? elapsedUs : PERIOD_US;

  const bool leadsAreOff = LEADS_OFF_PIN >= 0 && digitalRead(LEADS_OFF_PIN) == HIGH;
  for (const Input &input : INPUTS) {
    const bool isFirst = &input == INPUTS;
    if (!isFirst) Serial.print(',');
    Serial.print(input.label);
    Serial.print(':');
    if (isFirst && leadsAreOff) {
      Serial.print('!');
    } else {
      Serial.print(analogRead(input.pin));
    }
  }
  Serial.println();
}
