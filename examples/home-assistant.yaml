# Two automations for automations.yaml. They assume a node named `pi` with a source named `hall`;
# Home Assistant shows your own entity ids under Settings > Devices > MQTT.

- alias: Flash the lights when the doorbell or an alarm sounds
  triggers:
    # The event entity fires for live sounds only, never for a replay after an outage.
    - trigger: state
      entity_id: event.pi_hall_heard
      not_from: unavailable
      not_to: [unavailable, unknown]
  conditions:
    - condition: template
      value_template: >
        {{ trigger.to_state.attributes.event_type in ['doorbell', 'smoke_alarm', 'co_alarm'] }}
  actions:
    - action: light.turn_on
      target:
        entity_id: all
      data:
        flash: long

- alias: Tell me when the hall has stopped listening
  triggers:
    # Every entity is unavailable while its node or its source is offline.
    - trigger: state
      entity_id: binary_sensor.pi_hall_smoke_alarm
      to: unavailable
      for: "00:02:00"
  actions:
    - action: notify.notify
      data:
        message: streamsed cannot hear the hall. Run `streamsed doctor` there.
